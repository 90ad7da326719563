/** Adds Rick's MCP server and hooks to an agent's settings, and takes them out again. It changes no tracked file. */
import { Array, Effect, FileSystem, type PlatformError, Result } from "effect"
import { dirname } from "node:path"
import { Refused } from "../../../domain/errors.ts"
import { Environment } from "../../../services/system/Environment.ts"
import { Processes } from "../../../services/system/Processes.ts"
import type { Git, GitFailed } from "../../../services/workspace/Git.ts"
import { within } from "../../hook/project.ts"
import type { Entry } from "./entries.ts"
import { checkoutsOf, isTracked, setExcluded } from "./checkouts.ts"
import { type AgentName, AGENTS, type Registration, type SettingsFile, type Setup, setupsFor } from "./setups.ts"

export { type AgentName, AGENTS }

type Needs = Environment | FileSystem.FileSystem | Git

interface Target extends SettingsFile {
  readonly checkout: string
}

interface Change {
  readonly holds: string
  readonly path: string
  readonly checkout: string
  /** Relative to the checkout, for a file inside it. */
  readonly local: string | undefined
  /** The user's own file, used because the project's is committed. */
  readonly isShared: boolean
  readonly before: string | undefined
  readonly after: string
}

const BOM = "\uFEFF"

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

/** Files that git does not track are missing from other worktrees, so each of those needs its own. */
const targetsOf = Effect.fnUntraced(function* (agent: AgentName, { memoryOnly, root }: Registration) {
  const environment = yield* Environment
  const setupIn = (checkout: string): Setup => setupsFor(environment, { root: checkout, memoryOnly })[agent]
  const setup = setupIn(root)
  const checkouts = setup.followsWorktrees ? [root] : yield* checkoutsOf(root)
  const targets = checkouts.flatMap((checkout) => setupIn(checkout).files.map((file) => ({ ...file, checkout })))
  return { ...setup, targets }
})

const plan = Effect.fnUntraced(function* ({ checkout, entries, holds, paths }: Target, how: keyof Entry) {
  const fs = yield* FileSystem.FileSystem
  const [path] = yield* Effect.filter(paths, (path) => Effect.map(isTracked(checkout, path), (tracked) => !tracked))
  if (path === undefined) {
    const message = `Cannot change ${paths[0]}: git tracks it, and Rick's entries hold paths of this machine. Untrack it, then try again.`
    return how === "add" ? yield* new Refused({ message }) : []
  }
  const refuse = (problem: string): Refused =>
    new Refused({ message: `Cannot change ${path}: ${problem}. It is left as it is. Correct it, then try again.` })
  const bytes = (yield* fs.exists(path)) ? yield* fs.readFile(path) : undefined
  const before = yield* Effect.try({
    try: () => bytes && new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes),
    catch: () => refuse("it is not UTF-8")
  })
  const mark = before?.startsWith(BOM) ? BOM : ""
  let after = before?.slice(mark.length) ?? ""
  for (const entry of entries) {
    // The parsers recurse, and throw when the stack runs out.
    const edited = yield* Effect.try({
      try: () => entry[how](after),
      catch: (cause) => refuse(`it cannot be read (${cause})`)
    })
    after = yield* Effect.fromResult(Result.mapError(edited, refuse))
  }
  after = mark + after
  const local = within(checkout, path)
  return [
    { holds, path, checkout, local, isShared: local === undefined && path !== paths[0], before, after } satisfies Change
  ]
})

const planAll = Effect.fnUntraced(function* (targets: ReadonlyArray<Target>, how: keyof Entry) {
  const changes = yield* Effect.forEach(targets, (target) => plan(target, how))
  return Array.dedupeWith(changes.flat(), (a, b) => a.path === b.path)
})

/** A running agent may read the file at any moment, so it is replaced whole. Its mode stays, and so does a link to it. */
const write = Effect.fnUntraced(function* ({ after, before, checkout, local, path }: Change) {
  const fs = yield* FileSystem.FileSystem
  if (before === undefined && local !== undefined) yield* setExcluded(checkout, local, true)
  yield* fs.makeDirectory(dirname(path), { recursive: true })
  const target = before === undefined ? path : yield* fs.realPath(path)
  const mode = before === undefined ? 0o600 : (yield* fs.stat(target)).mode
  const draft = `${target}.${process.pid}.tmp`
  yield* fs.writeFileString(draft, after, { mode: 0o600 })
  yield* fs.chmod(draft, mode)
  yield* fs.rename(draft, target)
})

const erase = Effect.fnUntraced(function* ({ checkout, local, path }: Change) {
  const fs = yield* FileSystem.FileSystem
  yield* fs.remove(path)
  if (local === undefined) return
  yield* setExcluded(checkout, local, false)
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
  const { next, targets, title } = yield* targetsOf(agent, registration)
  const changes = yield* planAll(targets, "add")
  const needed = changes.filter(({ after, before }) => after !== before)
  for (const change of needed) yield* write(change)
  const lines = changes.map((change) => {
    const { holds, isShared, path } = change
    const why = isShared ? ", because the project's own file is committed" : ""
    return `${title}: ${holds} ${needed.includes(change) ? "added to" : "already in"} ${within(root, path) ?? path}${why}`
  })
  return next === undefined || needed.length === 0 ? lines : [...lines, `${title}: ${next}`]
}, refusingFailures)

/** The user may have committed a file since Rick added to it. */
const committedEntries = Effect.fnUntraced(function* ({ checkout, entries, paths }: Target) {
  const fs = yield* FileSystem.FileSystem
  return yield* Effect.filter(
    paths,
    Effect.fnUntraced(function* (path) {
      if (!(yield* isTracked(checkout, path)) || !(yield* fs.exists(path))) return false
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
  const { targets, title } = yield* targetsOf(agent, { root, memoryOnly: false })
  const changes = yield* planAll(targets, "remove")
  const needed = changes.filter(({ after, before = "" }) => after !== before)
  for (const change of needed) yield* NOTHING_LEFT.test(change.after) ? erase(change) : write(change)
  const committed = (yield* Effect.forEach(targets, committedEntries)).flat()
  const lines = needed.map(({ holds, isShared, path }) => {
    const warning = isShared ? ". Run rick init again in any other project that uses this file" : ""
    return `${title}: ${holds} removed from ${within(root, path) ?? path}${warning}`
  })
  return [
    ...lines,
    ...committed.map((path) => `${title}: git tracks ${path}, so take Rick's entries out of it yourself`)
  ]
}, refusingFailures)
