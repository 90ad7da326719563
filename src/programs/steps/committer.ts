/** The `committer` step: commits exactly the tree that passed, on a new branch in the user's repository. */
import { Effect, Schema } from "effect"
import { stripVTControlCharacters } from "node:util"
import { Refused } from "../../domain/errors.ts"
import { excerpt } from "../../domain/review/excerpt.ts"
import { failing } from "../../domain/review/verdict.ts"
import type { Plan } from "../../domain/run/plan.ts"
import { shortId } from "../../domain/text.ts"
import {
  branchNames,
  commitMessage,
  RICK_IDENTITY,
  RUN_TRAILER,
  SUBJECT_LINE,
  wantedBranch
} from "../../domain/workspace/commit.ts"
import {
  type Handler,
  NeedsPerson,
  type StepContext,
  StepFailed,
  type StepResult
} from "../../services/run/Handlers.ts"
import type { Confinement } from "../../services/workspace/Confinement.ts"
import { Git, type GitFailed } from "../../services/workspace/Git.ts"
import { Workspaces } from "../../services/workspace/Workspaces.ts"
import { hooksOf } from "./hooks.ts"
import { type Workplace, workplaceOf } from "./site.ts"

const Committed = Schema.Struct({ branch: Schema.String, commit: Schema.String })
type Committed = typeof Committed.Type

/** The repository's hooks refused the files, or changed them. */
class Intercepted extends Schema.TaggedError<Intercepted>()("Intercepted", {
  message: Schema.String,
  /** The tree that a hook made instead. */
  rewritten: Schema.optional(Schema.String)
}) {}

const findCommit = Effect.fnUntraced(function* ({
  repo,
  run,
  tree
}: Workplace): Effect.fn.Return<Committed | undefined, GitFailed, Git> {
  const format = `--format=%(refname:lstrip=2) %(objectname) %(tree) %(parent) %(trailers:key=${RUN_TRAILER},valueonly,separator=%x2C)`
  const branches = yield* (yield* Git)(repo.git_dir, ["for-each-ref", format, "refs/heads"])
  const parents = [repo.base, repo.merges].filter(Boolean).join(" ")
  const [branch, commit] =
    branches
      .split("\n")
      .find((line) => line.endsWith(` ${tree} ${parents} ${run}`))
      ?.split(" ") ?? []
  return branch && commit ? { branch, commit } : undefined
})

const makeCommit = Effect.fnUntraced(function* (context: StepContext, site: Workplace) {
  const git = yield* Git
  const { repo, settings, tree, workspace } = site
  const identity = context.run.plan.identity
  const [hooks, hasIdentity, inputs] = yield* Effect.all(
    [
      hooksOf(site),
      Effect.isSuccess(git(workspace, ["var", "GIT_COMMITTER_IDENT"], { env: identity })),
      context.inputs,
      // Whatever the agent did to HEAD and the index is set aside.
      Effect.andThen(
        git(workspace, ["update-ref", "--no-deref", "HEAD", repo.base]),
        git(workspace, ["read-tree", "--reset", tree])
      )
    ],
    { concurrency: "unbounded" }
  )
  if (repo.merges !== undefined) yield* git(workspace, ["update-ref", "MERGE_HEAD", repo.merges])
  const options = { hooks, env: { PATH: settings.path, ...(hasIdentity ? {} : RICK_IDENTITY), ...identity } }
  const stdin = commitMessage(context.run, inputs.findLast(({ step }) => step.role === "edit")?.text ?? "")

  const refusal = Effect.fnUntraced(function* ({ message, output = message }: GitFailed) {
    const said = excerpt(stripVTControlCharacters(output), 4000)
    yield* context.log(output)
    const rewritten = yield* (yield* Workspaces).snapshot(site)
    if (rewritten !== tree) return yield* new Intercepted({ message: said, rewritten })
    // Only a pre-commit hook objects to the files. A refused message or signature is nothing that the developer can mend.
    const alone = yield* Effect.isSuccess(git(workspace, ["hook", "run", "--ignore-missing", "pre-commit"], options))
    return yield* alone
      ? new NeedsPerson({
          message: `git refused the commit:\n${said}\nFix the cause, or give a subject with \`rick guide ${shortId(site.run)} "${SUBJECT_LINE} …"\`.`
        })
      : new Intercepted({ message: said })
  })
  yield* git(workspace, ["commit", "--quiet", "--cleanup=whitespace", "--file=-"], { ...options, stdin }).pipe(
    Effect.catch(refusal),
    Effect.timeoutOrElse({
      duration: settings.timeouts.check,
      orElse: () =>
        new NeedsPerson({
          message: "git commit ran past `timeouts.check`. Look at the commit hooks and the signing setup."
        })
    })
  )

  const [commit = "", committed] = (yield* git(workspace, ["rev-parse", "HEAD", "HEAD^{tree}"])).split("\n")
  if (committed !== tree) return yield* new Intercepted({ message: "A hook changed the files.", rewritten: committed })
  // git moves a branch only from the `old` value, and an empty one means that the name must be free.
  const create = (branch: string, old: string): Effect.Effect<Committed, GitFailed> =>
    Effect.as(git(repo.git_dir, ["update-ref", "-m", `rick: run ${site.run}`, `refs/heads/${branch}`, commit, old]), {
      branch,
      commit
    })
  const {
    plan: { branch, follows },
    superseded
  } = context.run
  // The run's own branch moves on, unless it has moved or someone has it checked out.
  const own = superseded ?? (follows === undefined || branch === undefined ? undefined : { branch, commit: repo.base })
  const isFree =
    own && (yield* git(repo.git_dir, ["for-each-ref", "--format=%(worktreepath)", `refs/heads/${own.branch}`])) === ""
  const advance = isFree ? [create(own.branch, own.commit)] : []
  return yield* Effect.firstSuccessOf([...advance, ...branchNames(context.run, stdin).map((name) => create(name, ""))])
})

/** git grep fails when it finds nothing. */
const markedFiles = ({ repo, tree }: Workplace): Effect.Effect<string, never, Git> =>
  repo.conflicts?.length
    ? Git.use((git) =>
        git(repo.git_dir, [
          "--literal-pathspecs",
          "grep",
          "-lE",
          "^(<{7}|>{7}) ",
          tree,
          "--",
          ...(repo.conflicts ?? [])
        ])
      ).pipe(Effect.match({ onSuccess: (names) => names.replaceAll(`${tree}:`, ""), onFailure: () => "" }))
    : Effect.succeed("")

const checkBranch = Effect.fnUntraced(function* (plan: Plan): Effect.fn.Return<Plan, Refused, Git> {
  const {
    repo,
    settings: { formats }
  } = plan
  const branch = plan.branch ?? (formats?.branch && wantedBranch(plan, "run", "slug"))
  if (branch === undefined || repo === undefined) return plan
  const isValid = yield* Effect.isSuccess((yield* Git)(repo.path, ["check-ref-format", `refs/heads/${branch}`]))
  if (isValid && !/^(-|HEAD$)/.test(branch)) return plan
  return yield* new Refused({
    message: `"${branch}" cannot be the name of a git branch. ${plan.branch === undefined ? "Correct `formats.branch`" : "Choose another"}.`
  })
})

export const committer: Handler<Confinement | Git | Workspaces> = {
  name: "committer",
  role: "commit",
  needs: "workspace",
  prepare: checkBranch,
  run: Effect.fnUntraced(function* (context) {
    const site = yield* workplaceOf(context)
    const workspaces = yield* Workspaces
    const judgeAgain = Effect.map(workspaces.checkpoint(site, context.step), (tree): StepResult => ({ tree }))
    // A base that has moved can leave the tree as it was, and then still needs a new commit.
    const { superseded } = context.run
    const key = `commit:${site.tree}${superseded ? `:${superseded.commit}` : ""}`
    if (!context.run.effects.has(key) || (yield* findCommit(site)) === undefined) {
      if ((yield* workspaces.snapshot(site)) !== site.tree) return yield* judgeAgain
    }
    if (site.tree === site.repo.base_tree && site.repo.merges === undefined)
      return yield* new StepFailed({ message: "No file was changed, so there is nothing to commit." })
    const unresolved = yield* markedFiles(site)
    if (unresolved !== "")
      return { verdict: failing("Conflict markers are left", `Resolve the conflicts in:\n${unresolved}`) }

    return yield* context.once(key, { result: Committed, find: findCommit(site), act: makeCommit(context, site) }).pipe(
      Effect.map((commit): StepResult => ({
        commit,
        tree: site.tree,
        summary: `${shortId(commit.commit)} on ${commit.branch}`
      })),
      Effect.catchTag("Intercepted", ({ message, rewritten }) =>
        rewritten === undefined
          ? Effect.succeed({ verdict: failing("The pre-commit hook refused the change", message) })
          : Effect.andThen(workspaces.restore(site, rewritten), judgeAgain)
      )
    )
  })
}
