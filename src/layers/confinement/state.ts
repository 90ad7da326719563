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

/** Nothing can be mounted on a link or on a missing file, so a change to one is undone when the scope closes. */
const watch = Effect.fnUntraced(function* (path: string) {
  const before = entryAt(path)
  if (before === "own") return
  const aside = `${path}.set-aside-${randomUUID().slice(0, 8)}`
  const undo = Effect.try(() => {
    const now = entryAt(path)
    if (JSON.stringify(now) === JSON.stringify(before)) return false
    if (now !== "none") renameSync(path, aside)
    if (before !== "none") symlinkSync(before.link, path)
    return now !== "none"
  })
  yield* Effect.addFinalizer(() =>
    undo.pipe(
      Effect.flatMap((moved) =>
        moved ? Effect.logWarning(`${path} changed while an agent ran, and is now ${aside}`) : Effect.void
      ),
      Effect.catch(({ cause }) => Effect.logWarning(`Cannot restore ${path}`, cause))
    )
  )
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
