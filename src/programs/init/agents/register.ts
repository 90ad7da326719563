/** Adds Rick's MCP server and hooks to an agent's settings, and takes them out again. It changes no tracked file. */
import { Effect, FileSystem, type PlatformError, Result } from "effect"
import { dirname } from "node:path"
import { Refused } from "../../../domain/errors.ts"
import { Environment } from "../../../services/system/Environment.ts"
import { Processes } from "../../../services/system/Processes.ts"
import type { Git, GitFailed } from "../../../services/workspace/Git.ts"
import { within } from "../../hook/project.ts"
import type { Entry } from "./entries.ts"
import { isTracked, setExcluded } from "./gitExclude.ts"
import { type AgentName, AGENTS, type Registration, type SettingsFile, setupsFor } from "./setups.ts"

export { type AgentName, AGENTS }

type Needs = Environment | FileSystem.FileSystem | Git

interface Change {
  readonly holds: string
  readonly path: string
  /** Relative to the project, for a file inside it. */
  readonly local: string | undefined
  /** The user's own file, used because the project's is committed. */
  readonly isShared: boolean
  readonly before: string | undefined
  readonly after: string
}

/** opencode adds `$schema` to any settings file that it reads. */
const NOTHING_LEFT = /^\s*(\{\s*("\$schema":\s*"[^"]*",?\s*)?\}\s*)?$/

/** The agents that this user has: on PATH, or with a settings directory. */
export const findAgents: Effect.Effect<
  ReadonlyArray<AgentName>,
  never,
  Environment | FileSystem.FileSystem | Processes
> = Effect.gen(function* () {
  const environment = yield* Environment
  const fs = yield* FileSystem.FileSystem
  const processes = yield* Processes
  const { cwd, variables } = environment
  const setups = setupsFor(environment, { root: cwd, memoryOnly: false })
  return yield* Effect.filter(
    AGENTS,
    Effect.fnUntraced(function* (agent) {
      const { directory, program } = setups[agent]
      if (yield* Effect.isSuccess(fs.access(directory))) return true
      const name = variables[`RICK_${agent.toUpperCase()}_BIN`] || program
      return name !== undefined && (yield* processes.which(name, variables.PATH ?? "")) !== undefined
    })
  )
})

const plan = Effect.fnUntraced(function* (root: string, { entries, holds, paths }: SettingsFile, how: keyof Entry) {
  const fs = yield* FileSystem.FileSystem
  const [path] = yield* Effect.filter(paths, (path) => Effect.map(isTracked(root, path), (tracked) => !tracked))
  if (path === undefined) {
    const message = `Cannot change ${paths[0]}: git tracks it, and Rick's entries hold paths of this machine. Untrack it, then try again.`
    return how === "add" ? yield* new Refused({ message }) : []
  }
  const refuse = (problem: string): Refused =>
    new Refused({ message: `Cannot change ${path}: ${problem}. It is left as it is. Correct it, then try again.` })
  const bytes = (yield* fs.exists(path)) ? yield* fs.readFile(path) : undefined
  const before = yield* Effect.try({
    try: () => bytes && new TextDecoder("utf-8", { fatal: true }).decode(bytes),
    catch: () => refuse("it is not UTF-8")
  })
  let after = before ?? ""
  for (const entry of entries) after = yield* Effect.fromResult(Result.mapError(entry[how](after), refuse))
  const local = within(root, path)
  return [{ holds, path, local, isShared: local === undefined && path !== paths[0], before, after } satisfies Change]
})

/** A running agent may read the file at any moment, so it is replaced whole. Its mode stays, and so does a link to it. */
const write = Effect.fnUntraced(function* (root: string, { after, before, local, path }: Change) {
  const fs = yield* FileSystem.FileSystem
  if (before === undefined && local !== undefined) yield* setExcluded(root, local, true)
  yield* fs.makeDirectory(dirname(path), { recursive: true })
  const target = before === undefined ? path : yield* fs.realPath(path)
  const mode = before === undefined ? 0o600 : (yield* fs.stat(target)).mode
  const draft = `${target}.${process.pid}.tmp`
  yield* fs.writeFileString(draft, after, { mode: 0o600 })
  yield* fs.chmod(draft, mode)
  yield* fs.rename(draft, target)
})

const erase = Effect.fnUntraced(function* (root: string, { local, path }: Change) {
  const fs = yield* FileSystem.FileSystem
  yield* fs.remove(path)
  if (local === undefined) return
  yield* setExcluded(root, local, false)
  if ((yield* fs.readDirectory(dirname(path))).length === 0) yield* fs.remove(dirname(path), { recursive: true })
})

const refusingFailures = <A, R>(
  effect: Effect.Effect<A, Refused | GitFailed | PlatformError.PlatformError, R>
): Effect.Effect<A, Refused, R> =>
  Effect.mapError(effect, (error) =>
    error._tag === "Refused"
      ? error
      : new Refused({ message: `Cannot change an agent's settings: ${error.message}. Correct that, then try again.` })
  )

/** Every file is read and edited before any is written, so a refusal changes nothing. */
export const register: (
  agent: AgentName,
  registration: Registration
) => Effect.Effect<ReadonlyArray<string>, Refused, Needs> = Effect.fnUntraced(function* (agent, registration) {
  const { root } = registration
  const { files, next, title } = setupsFor(yield* Environment, registration)[agent]
  const changes = (yield* Effect.forEach(files, (file) => plan(root, file, "add"))).flat()
  const needed = changes.filter(({ after, before }) => after !== before)
  for (const change of needed) yield* write(root, change)
  const lines = changes.map((change) => {
    const { holds, isShared, local, path } = change
    const why = isShared ? ", because the project's own file is committed" : ""
    return `${title}: ${holds} ${needed.includes(change) ? "added to" : "already in"} ${local ?? path}${why}`
  })
  return next === undefined || needed.length === 0 ? lines : [...lines, `${title}: ${next}`]
}, refusingFailures)

/** The user may have committed a file since Rick added to it. */
const committedEntries = Effect.fnUntraced(function* (root: string, { entries, paths }: SettingsFile) {
  const fs = yield* FileSystem.FileSystem
  return yield* Effect.filter(
    paths,
    Effect.fnUntraced(function* (path) {
      if (!(yield* isTracked(root, path)) || !(yield* fs.exists(path))) return false
      const text = yield* fs.readFileString(path)
      return entries.some((entry) => Result.getOrElse(entry.remove(text), () => text) !== text)
    })
  )
})

/** Returns no lines when nothing was registered. */
export const unregister: (
  agent: AgentName,
  project: { readonly root: string }
) => Effect.Effect<ReadonlyArray<string>, Refused, Needs> = Effect.fnUntraced(function* (agent, { root }) {
  const { files, title } = setupsFor(yield* Environment, { root, memoryOnly: false })[agent]
  const changes = (yield* Effect.forEach(files, (file) => plan(root, file, "remove"))).flat()
  const needed = changes.filter(({ after, before = "" }) => after !== before)
  for (const change of needed) yield* NOTHING_LEFT.test(change.after) ? erase(root, change) : write(root, change)
  const committed = (yield* Effect.forEach(files, (file) => committedEntries(root, file))).flat()
  const lines = needed.map(({ holds, isShared, local, path }) => {
    const warning = isShared ? ". Run rick init again in any other project that uses this file" : ""
    return `${title}: ${holds} removed from ${local ?? path}${warning}`
  })
  return [
    ...lines,
    ...committed.map((path) => `${title}: git tracks ${path}, so take Rick's entries out of it yourself`)
  ]
}, refusingFailures)
