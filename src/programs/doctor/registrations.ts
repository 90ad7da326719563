/** Whether the hooks and MCP entries that `init` registered still lead to a Rick. */
import { Array, Effect, FileSystem, Option, Result, Schema } from "effect"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { type Diagnosis, failed, ok, unused, warning } from "../../domain/diagnosis.ts"
import { Environment } from "../../services/system/Environment.ts"
import { isSetUp, type Project, within } from "../hook/project.ts"
import { type AgentName, AGENTS, type SettingsFile, type Setup, setupsFor } from "../init/agents/setups.ts"

const NAME = "hooks and MCP"

const decodeString = Schema.decodeOption(Schema.fromJsonString(Schema.String))

/** JSON and TOML write these strings alike. Each is a script's path, its URL, or a shell command that runs it. */
const scriptsIn = (text: string): ReadonlyArray<string> =>
  (text.match(/"(?:\\.|[^"\\\n])*"/g) ?? [])
    .flatMap((literal) => Option.toArray(decodeString(literal)))
    .filter((value) => /dist[/\\](main\.js|opencode\.js|hook\.cjs["']? \w+)$/.test(value))
    .map((value) =>
      value.startsWith("file:")
        ? fileURLToPath(value)
        : value.replace(/^\S+ (["']?)(.*hook\.cjs)\1 \w+$/, (_, __, path: string) => path.replaceAll(`'\\''`, "'"))
    )

const examine = Effect.fnUntraced(function* (agent: AgentName, { entries, holds }: SettingsFile, path: string) {
  const { packageDir } = yield* Environment
  const text = yield* (yield* FileSystem.FileSystem).readFileString(path)
  const without = entries.reduce<Result.Result<string, string>>(
    (rest, entry) => Result.flatMap(rest, entry.remove),
    Result.succeed(text)
  )
  if (Result.isFailure(without))
    return scriptsIn(text).length === 0
      ? []
      : [warning(NAME, `${path} cannot be read: ${without.failure}.`, "Correct that file.")]
  if (without.success === text) return []

  // Rick's own scripts are those that go with its entries. The rest belong to other servers and projects.
  const ours = scriptsIn(without.success).reduce(
    (left, other) => Array.remove(left, left.indexOf(other)),
    [...scriptsIn(text)]
  )
  const missing = ours.find((script) => !existsSync(script))
  const foreign = ours.find((script) => within(join(packageDir, "dist"), script) === undefined)
  const fix = `Run \`rick init --agent ${agent}\`.`
  if (missing !== undefined) return [failed(NAME, `${path} names ${missing}, which is gone.`, fix)]
  if (foreign !== undefined) return [warning(NAME, `${path} names another copy of Rick, ${foreign}.`, fix)]
  return [ok(NAME, `${agent}: ${holds} in ${path}`)]
})

export const checkRegistrations = Effect.fnUntraced(function* (project: Project | undefined) {
  if (project === undefined) return [unused(NAME, "This directory is in no project")]
  const environment = yield* Environment
  const found: Array<Diagnosis> = []
  for (const agent of AGENTS) {
    const setupIn = (root: string): Setup => setupsFor(environment, { root, memoryOnly: false })[agent]
    const { files } = setupIn(setupIn(project.root).followsWorktrees ? project.root : project.checkout)
    for (const file of files)
      for (const path of file.paths.filter((each) => existsSync(each)))
        found.push(...(yield* examine(agent, file, path)))
  }
  if (found.length > 0) return found
  return isSetUp(project.root)
    ? [
        warning(
          NAME,
          "No agent records into this project's memory.",
          "Run `rick init`, with `--agent NAME` if it finds none."
        )
      ]
    : [unused(NAME, "`rick init` has not been run here")]
})
