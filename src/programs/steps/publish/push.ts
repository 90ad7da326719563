/** Pushes a run's commit: never by force, and never to a branch that is not the run's to write. */
import { Effect } from "effect"
import { resolve } from "node:path"
import { stripVTControlCharacters } from "node:util"
import { excerpt } from "../../../domain/review/excerpt.ts"
import type { Destination } from "../../../domain/tracker/subject.ts"
import { NeedsPerson, type StepContext, type StepError, StepFailed } from "../../../services/run/Handlers.ts"
import { Git, type GitFailed, isAncestor } from "../../../services/workspace/Git.ts"
import { Remotes } from "../../../services/workspace/Remotes.ts"
import { hooksOf } from "../hooks.ts"
import type { Workplace } from "../site.ts"

export interface Push {
  readonly site: Workplace
  readonly destination: Destination
  readonly commit: string
  /** For a new branch: the names to try in turn. */
  readonly names: ReadonlyArray<string>
}

/** Someone pushed first, or the network failed. Both are worth another try. A hook's output may hold the same words. */
const PASSING =
  /^ ! \[rejected\]|cannot lock ref|^(fatal:|ssh:|error: RPC failed).*(could not resolve host|connect|timed out|hung up|(error:|HTTP) 5\d\d)|^Connection (closed|reset) by /im

/** The branch that has the commit, if one does. */
export const findPush = Effect.fnUntraced(function* ({ commit, destination, names, site: { repo } }: Push) {
  const remotes = yield* Remotes
  for (const name of destination.branch === undefined ? names : [destination.branch]) {
    const tip = yield* remotes.fetch(repo.path, destination.remote, `refs/heads/${name}`)
    if (tip !== undefined && (yield* isAncestor(repo, commit, tip))) return name
  }
  return undefined
})

const freeName = Effect.fnUntraced(function* ({ destination, names, site }: Push) {
  const remotes = yield* Remotes
  for (const name of names) {
    if ((yield* remotes.tip(site.repo.path, destination.remote, `refs/heads/${name}`)) === undefined) return name
  }
  return yield* new StepFailed({ message: `The remote already has the branches ${names.join(", ")}. Delete one.` })
})

export const push = Effect.fnUntraced(function* (context: StepContext, what: Push) {
  const { commit, destination, site } = what
  const { repo, settings, tree, workspace } = site
  const git = yield* Git
  const branch = destination.branch ?? (yield* freeName(what))
  // The pre-push hook runs in the workspace, and should find the commit checked out. A relative URL means nothing there.
  yield* git(workspace, ["update-ref", "--no-deref", "HEAD", commit])
  yield* git(workspace, ["read-tree", "--reset", tree])
  const url = yield* git(repo.path, ["ls-remote", "--get-url", "--", destination.remote])
  const remote = url.startsWith(".") ? resolve(repo.path, url) : destination.remote

  const refusal = ({ message, output = message }: GitFailed): Effect.Effect<never, StepError> => {
    const said = excerpt(stripVTControlCharacters(output), 4000)
    const error: Effect.Effect<never, StepError> = PASSING.test(said)
      ? new StepFailed({ message: `The push did not go through:\n${said}`, transient: true })
      : new NeedsPerson({
          message: `The push was refused:\n${said}\nFix the cause. Edits in the workspace are not pushed, so if it is in the code, cancel the run and go on from the branch ${context.run.commit?.branch}.`
        })
    return Effect.andThen(context.log(output), error)
  }
  const args = ["push", "--no-follow-tags", "--no-recurse-submodules", "--", remote, `${commit}:refs/heads/${branch}`]
  yield* git(workspace, args, { hooks: yield* hooksOf(site), env: { PATH: settings.path } }).pipe(
    Effect.catch(refusal),
    Effect.timeoutOrElse({
      duration: settings.timeouts.check,
      orElse: () =>
        new NeedsPerson({ message: "git push ran past `timeouts.check`. Look at the pre-push hook and the network." })
    })
  )
  return branch
})
