/** A CLI's own directory is writable, so that logins refresh and conversations last. What it would run from there is not. */
import { Effect, type Scope } from "effect"
import { randomUUID } from "node:crypto"
import { lstatSync, mkdirSync, readdirSync, readlinkSync, renameSync, symlinkSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import type { StateDirectory } from "../../services/workspace/Confinement.ts"
import { type Rule, rules } from "./mounts.ts"

/** What a hook or a status line of the user's may call. */
const SCRIPT = /\.(sh|bash|zsh|py|rb|[cm]?[jt]s)$|^(bin|scripts|hooks)$/

const entryAt = (path: string): "none" | "own" | { readonly link: string } => {
  const stats = lstatSync(path, { throwIfNoEntry: false })
  return stats === undefined ? "none" : stats.isSymbolicLink() ? { link: readlinkSync(path) } : "own"
}

const make = (path: string): void => {
  if (entryAt(path.replace(/\/$/, "")) !== "none") return
  mkdirSync(path.endsWith("/") ? path : dirname(path), { recursive: true, mode: 0o700 })
  if (!path.endsWith("/")) writeFileSync(path, path.endsWith(".json") ? "{}\n" : "", { mode: 0o600 })
}

/** How each watched path was before any of the agents that are now running began. */
const baselines = new Map<string, { readonly before: ReturnType<typeof entryAt>; agents: number }>()

/** Nothing can be mounted on a link or on a missing file, so a change to one is undone whenever an agent starts or ends. */
const watch = Effect.fnUntraced(function* (path: string) {
  const baseline = baselines.get(path) ?? { before: entryAt(path), agents: 0 }
  const { before } = baseline
  if (before === "own") return
  const undo = Effect.try(() => {
    const aside = `${path}.set-aside-${randomUUID().slice(0, 8)}`
    const now = entryAt(path)
    if (JSON.stringify(now) === JSON.stringify(before)) return undefined
    if (now !== "none") renameSync(path, aside)
    if (before !== "none") symlinkSync(before.link, path)
    return now === "none" ? undefined : aside
  }).pipe(
    Effect.flatMap((aside) =>
      aside ? Effect.logWarning(`${path} changed while an agent ran, and is now ${aside}`) : Effect.void
    ),
    Effect.catch(({ cause }) => Effect.logWarning(`Cannot restore ${path}`, cause))
  )
  yield* Effect.acquireRelease(
    Effect.sync(() => {
      baseline.agents++
      baselines.set(path, baseline)
    }),
    () =>
      Effect.andThen(
        undo,
        Effect.sync(() => --baseline.agents === 0 && baselines.delete(path))
      )
  )
  yield* undo
})

export const stateRules = Effect.fnUntraced(function* ({
  guarded = [],
  path,
  throwaway = [],
  watched = []
}: StateDirectory): Effect.fn.Return<ReadonlyArray<Rule>, unknown, Scope.Scope> {
  const inside = (name: string): string => join(path, name.replace(/\/$/, ""))
  const scripts = yield* Effect.try({
    try: () => {
      for (const name of ["/", ...guarded, ...throwaway.map((each) => `${each}/`)]) make(join(path, name))
      // A link here may be an earlier agent's, and following it would bring its target into sight.
      return readdirSync(path, { withFileTypes: true }).filter(
        (entry) => SCRIPT.test(entry.name) && !entry.isSymbolicLink()
      )
    },
    catch: (cause) => cause
  })
  const fixed = [...guarded, ...watched].map(inside)
  yield* Effect.forEach(fixed, watch)
  return [
    ...rules("write", [path]),
    ...rules("read", [...fixed, ...scripts.map(({ name }) => inside(name))]),
    ...rules("throwaway", throwaway.map(inside))
  ]
})
