import { Effect, type Scope } from "effect"
import { join, resolve } from "node:path"
import type { SpawnFailed } from "../../services/system/Processes.ts"
import { Confinement } from "../../services/workspace/Confinement.ts"
import { Git, type GitFailed } from "../../services/workspace/Git.ts"
import type { Workplace } from "./site.ts"

/** The hooks of the user's checkout, never those of the tree under work, confined where agents are. */
export const hooksOf = Effect.fnUntraced(function* ({
  repo,
  settings,
  workspace
}: Workplace): Effect.fn.Return<string, GitFailed | SpawnFailed, Git | Confinement | Scope.Scope> {
  const values = yield* (yield* Git)(repo.git_dir, ["config", "--type=path", "--get-all", "core.hooksPath"])
  // The last value is the one with which `Git` turns hooks off.
  const directory = resolve(repo.path, values.split("\n").at(-2) ?? join(repo.git_dir, "hooks"))
  const enclosure = yield* (yield* Confinement).open(settings)
  return enclosure
    ? yield* enclosure.hooks({ directory, gitDir: repo.git_dir, workspace, project: repo.path, settings })
    : directory
})
