/** Gemini CLI takes an MCP server only from a settings file, and neither the user's nor the tree's is Rick's to change. */
import { Effect, FileSystem, type PlatformError, Predicate, type Scope } from "effect"
import { parse, type ParseError } from "jsonc-parser"
import { join } from "node:path"
import type { StateDirectory } from "../../services/workspace/Confinement.ts"
import { RECALL, type RecallServer } from "./recall.ts"

const SETTINGS = "settings.json"

/** Where conversations are kept. They must outlast the stand-in. */
const LASTING = ["tmp", "history"]

/** Antigravity shares it. */
export const geminiState = (home: string): StateDirectory => ({
  path: join(home, ".gemini"),
  guarded: [
    ...[SETTINGS, "trustedFolders.json", "GEMINI.md"],
    ...["agents/", "commands/", "config/", "extensions/", "policies/", "skills/", "tmp/bin/"]
  ],
  watched: [".env", "system.md", "antigravity-cli/settings.json"]
})

/**
 * A stand-in for `home` that links to the user's login and conversations, and has their settings with `server` as the
 * only one. Settings that cannot be read are left for Gemini CLI to complain of, in `home` itself.
 */
export const homeWith = Effect.fnUntraced(function* (
  server: RecallServer,
  home: string
): Effect.fn.Return<string, PlatformError.PlatformError, FileSystem.FileSystem | Scope.Scope> {
  const fs = yield* FileSystem.FileSystem
  const own = join(home, ".gemini")
  for (const name of LASTING) yield* fs.makeDirectory(join(own, name), { recursive: true })
  const names = yield* fs.readDirectory(own)
  const errors: Array<ParseError> = []
  const settings: unknown = names.includes(SETTINGS) ? parse(yield* fs.readFileString(join(own, SETTINGS)), errors) : {}
  if (errors.length > 0 || !Predicate.isObject(settings)) return home

  const standIn = yield* fs.makeTempDirectoryScoped({ prefix: "rick-gemini-home-" })
  const directory = join(standIn, ".gemini")
  yield* fs.makeDirectory(directory)
  for (const name of names) if (name !== SETTINGS) yield* fs.symlink(join(own, name), join(directory, name))
  yield* fs.writeFileString(
    join(directory, SETTINGS),
    JSON.stringify({ ...settings, mcpServers: { [RECALL]: server } })
  )
  return standIn
})
