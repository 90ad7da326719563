/** The `pr-workspace` step: a pull request's files, checked out so that nothing in them runs. */
import { Effect, FileSystem } from "effect"
import { join } from "node:path"
import { type PatchedFile, readPatch } from "../../../domain/review/patch.ts"
import { readingCopy } from "../../../domain/review/readingCopy.ts"
import { shortId } from "../../../domain/text.ts"
import { RICK_IDENTITY } from "../../../domain/workspace/commit.ts"
import type { Handler, StepContext, StepError } from "../../../services/run/Handlers.ts"
import { Git } from "../../../services/workspace/Git.ts"
import { type Site, Workspaces } from "../../../services/workspace/Workspaces.ts"
import { subjectOf } from "../outside.ts"
import { siteOf } from "../site.ts"

export type PullServices = Git | Workspaces | FileSystem.FileSystem

/** Keeps the copy as a commit on top of `head`, so that clean-up finds nothing in the workspace to lose. */
const commitCopy = Effect.fnUntraced(function* (gitDir: string, head: string, ref: string) {
  const git = yield* Git
  const directory = yield* (yield* FileSystem.FileSystem).makeTempDirectoryScoped({ prefix: "rick-review-" })
  const env = { ...RICK_IDENTITY, GIT_INDEX_FILE: join(directory, "index") }
  // Quoted, a name survives even if it is not UTF-8.
  const listing = yield* git(gitDir, ["-c", "core.quotePath=true", "ls-tree", "-r", head])
  yield* git(gitDir, ["update-index", "--index-info"], { env, stdin: readingCopy(listing) })
  const tree = yield* git(gitDir, ["write-tree", "--missing-ok"], { env })
  const commit = yield* git(gitDir, ["commit-tree", "--no-gpg-sign", "-p", head, "-m", "For review", tree], { env })
  yield* git(gitDir, ["update-ref", ref, commit])
}, Effect.scoped)

/** The run's site, with the reading copy as its base, no setup and no `copy` files. */
export const readingSite = Effect.fnUntraced(function* (
  context: StepContext
): Effect.fn.Return<Site, StepError, PullServices> {
  const git = yield* Git
  const { repo, settings, ...site } = yield* siteOf(context)
  const { head } = yield* subjectOf(context.run.plan, "pull")
  const ref = `refs/rick/${site.run}/reading-copy`
  const find = git(repo.git_dir, ["rev-parse", ref, `${ref}^{tree}`])
  const found = yield* Effect.catch(find, () => Effect.andThen(commitCopy(repo.git_dir, head, ref), find))
  const [base = "", base_tree = ""] = found.split("\n")
  return { ...site, repo: { ...repo, base, base_tree }, settings: { ...settings, setup: undefined, copy: [] } }
})

/** The diff as GitHub shows it, with three lines of context. */
export const patchOf = Effect.fnUntraced(function* (
  context: StepContext
): Effect.fn.Return<ReadonlyArray<PatchedFile>, StepError, Git> {
  const { repo } = yield* siteOf(context)
  const { fork_point, head } = yield* subjectOf(context.run.plan, "pull")
  const diff = ["-c", "core.bigFileThreshold=2m", "diff-tree", "-r", "-M", "-p", "-U3", fork_point, head]
  return readPatch(yield* (yield* Git)(repo.git_dir, diff))
})

export const pullWorkspace: Handler<PullServices> = {
  name: "pr-workspace",
  role: "plain",
  needsRepo: true,
  about: "pull",
  run: Effect.fnUntraced(function* (context) {
    const { head } = yield* subjectOf(context.run.plan, "pull")
    const summary = `At ${shortId(head)}`
    if (context.run.workspace !== undefined) return { summary }
    const site = yield* readingSite(context)
    const workspace = yield* (yield* Workspaces).create(site)
    return { summary, workspace, tree: yield* (yield* Git)(site.repo.git_dir, ["rev-parse", `${head}^{tree}`]) }
  })
}
