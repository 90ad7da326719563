/** The MCP server through which an agent in a run reads its project's memory. */
import { Effect, FileSystem } from "effect"
import { join } from "node:path"
import { MEMORY_DIRECTORY } from "../../domain/capture/turn.ts"

/** Not the name under which `init` registers Rick, because some agents merge servers of one name. */
export const RECALL = "rick-run"

export interface RecallServer {
  readonly command: string
  readonly args: ReadonlyArray<string>
}

/** None where there is plainly no memory. A linked worktree's or a submodule's is elsewhere, and the server finds it. */
export const recallServer = Effect.fnUntraced(function* (
  packageDir: string,
  project: string | undefined
): Effect.fn.Return<RecallServer | undefined, never, FileSystem.FileSystem> {
  if (project === undefined) return undefined
  const fs = yield* FileSystem.FileSystem
  const has = (path: string): Effect.Effect<boolean> => Effect.isSuccess(fs.access(join(project, path)))
  if ((yield* has(".git/HEAD")) && !(yield* has(MEMORY_DIRECTORY))) return undefined
  return {
    command: process.execPath,
    args: [join(packageDir, "dist", "main.js"), "mcp", "--recall-only", `--project=${project}`]
  }
})
