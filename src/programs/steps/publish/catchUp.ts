/** Brings a commit up to date with a remote that has moved since the run began. Nothing that was pushed is rewritten. */
import { Effect } from "effect"
import { failing } from "../../../domain/review/verdict.ts"
import type { Repository } from "../../../domain/run/plan.ts"
import { shortId } from "../../../domain/text.ts"
import type { Destination } from "../../../domain/tracker/subject.ts"
import { type StepContext, StepFailed } from "../../../services/run/Handlers.ts"
import { Git, type GitFailed, isAncestor } from "../../../services/workspace/Git.ts"
import { Remotes } from "../../../services/workspace/Remotes.ts"
import { Workspaces } from "../../../services/workspace/Workspaces.ts"
import type { Workplace } from "../site.ts"
import { confirm } from "../confirm.ts"

interface Merged {
  /** With conflict markers, if there are conflicts. */
  readonly tree: string
  readonly conflicts: ReadonlyArray<string>
}

/** Whether `commit` builds on something that a branch had when it was at `seen`, and lacks at `tip`. */
const hasDropped = (repo: Repository, seen: string, tip: string, commit: string): Effect.Effect<boolean, never, Git> =>
  Git.use((git) => git(repo.git_dir, ["merge-base", seen, commit])).pipe(
    Effect.flatMap((shared) => isAncestor(repo, shared, tip)),
    Effect.match({ onSuccess: (isKept) => !isKept, onFailure: () => false })
  )

const merge = (repo: Repository, theirs: string, ours: string): Effect.Effect<Merged, GitFailed, Git> =>
  Git.use((git) =>
    git(repo.git_dir, ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", theirs, ours])
  ).pipe(
    // With conflicts git exits 1, and still gives the tree.
    Effect.catchIf(
      ({ output = "" }) => /^[\da-f]{40,}\0/.test(output),
      ({ output = "" }) => Effect.succeed(output)
    ),
    Effect.map((output) => {
      const [tree = "", ...conflicts] = output.split("\0").slice(0, -1)
      return { tree, conflicts }
    })
  )

const moveOnto = Effect.fnUntraced(function* (
  context: StepContext,
  site: Workplace,
  branch: string,
  { conflicts, tree }: Merged,
  parents: Pick<Repository, "base" | "base_tree" | "merges">
) {
  const workspaces = yield* Workspaces
  const repo = { ...site.repo, ...parents, conflicts }
  // Edits made by hand since the commit are not lost.
  yield* workspaces.checkpoint(site, context.step)
  yield* workspaces.restore(site, tree)
  if (conflicts.length === 0) yield* workspaces.updateDependencies(site, site.tree, tree)
  const summary = `${branch} has moved on`
  const verdict = failing(
    `${summary}, and conflicts with the change`,
    `Its new commits are now in the files. Resolve the conflicts in ${conflicts.slice(0, 50).join(", ")}, keeping what both sides meant, and remove the markers.`
  )
  return { summary, rebase: { repo, tree }, verdict: conflicts.length > 0 ? verdict : undefined }
})

/** Returns nothing if the commit can be pushed as it is. A base that has moved is left alone unless it conflicts. */
export const catchUp = Effect.fnUntraced(function* (
  context: StepContext,
  site: Workplace,
  destination: Destination,
  commit: string
) {
  const { repo } = site
  const git = yield* Git
  const remotes = yield* Remotes
  const tipOf = (remote: string, branch: string): Effect.Effect<string | undefined, GitFailed> =>
    remotes.fetch(repo.path, remote, `refs/heads/${branch}`)
  const rebase = Effect.fnUntraced(function* (branch: string, merged: Merged, base: string) {
    const base_tree = yield* git(repo.git_dir, ["rev-parse", `${base}^{tree}`])
    return yield* moveOnto(context, site, branch, merged, { base, base_tree, merges: undefined })
  })
  // The judges then see only how the conflicts were resolved.
  const mergeIn = (branch: string, merged: Merged, merges: string): ReturnType<typeof moveOnto> =>
    moveOnto(context, site, branch, merged, {
      base: commit,
      base_tree: merged.conflicts.length > 0 ? merged.tree : site.tree,
      merges
    })

  const { base, branch } = destination
  const head = branch === undefined ? undefined : yield* tipOf(destination.remote, branch)
  if (branch !== undefined && head !== undefined) {
    // Pushing would bring back whatever a force-push has taken away.
    if (!(yield* isAncestor(repo, destination.seen ?? head, head))) {
      return yield* new StepFailed({
        message: `${branch} on the remote no longer continues from where this run began. Its work is in commit ${shortId(commit)}. Start a new run.`
      })
    }
    if (!(yield* isAncestor(repo, head, commit))) {
      const { subject } = context.run.plan
      if (subject?.kind === "pull" && subject.outsider) {
        yield* confirm(
          context,
          `outsider:${head}`,
          `${branch} has new commits from outside the project, up to ${shortId(head)}, and this run will execute their code. Read them first.`
        )
      }
      const merged = yield* merge(repo, head, commit)
      const moved = yield* repo.merges === undefined && (yield* isAncestor(repo, repo.base, head))
        ? rebase(branch, merged, head)
        : mergeIn(branch, merged, head)
      return { ...moved, rebase: { ...moved.rebase, seen: head } }
    }
  }

  const tip = yield* tipOf(base.remote, base.branch)
  if (tip === undefined) return undefined
  if (head === undefined && base.seen !== undefined && (yield* hasDropped(repo, base.seen, tip, commit))) {
    yield* confirm(
      context,
      "base-rewritten",
      `${base.branch} was force-pushed, and this run's branch would bring back commits that it dropped. Cancel the run, or decide to publish all the same.`
    )
  }
  if (yield* isAncestor(repo, tip, commit)) return undefined
  const merged = yield* merge(repo, tip, commit)
  if (merged.conflicts.length === 0) return undefined
  const isUnpushed = head === undefined && repo.merges === undefined && (yield* isAncestor(repo, repo.base, tip))
  return yield* isUnpushed ? rebase(base.branch, merged, tip) : mergeIn(base.branch, merged, tip)
})
