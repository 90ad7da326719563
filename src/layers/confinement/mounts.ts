/** Turns rules about paths into bubblewrap's mounts. The rule for the nearest directory above a path decides. */
import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from "node:fs"
import { dirname, isAbsolute, join, resolve } from "node:path"
import { isWithin } from "../sandbox/policy.ts"

export interface Rule {
  readonly path: string
  /**
   * `shown` is read-only where it would be out of sight, and otherwise left as it is. `read` is always read-only, and
   * `throwaway` is empty and writable.
   */
  readonly access: "hidden" | "throwaway" | "shown" | "read" | "write"
  /** A file that stands in for it. */
  readonly source?: string
}

export const rules = (access: Rule["access"], paths: ReadonlyArray<string | undefined>): ReadonlyArray<Rule> =>
  paths.flatMap((path) => (path ? [{ path, access }] : []))

/** `path` and the directories above it, nearest first, without the root. */
export const lineage = (path: string): ReadonlyArray<string> =>
  dirname(path) === path ? [] : [path, ...lineage(dirname(path))]

export const linksOnTheWayTo = (path: string): ReadonlyArray<string> => {
  const link = lineage(path).findLast((each) => lstatSync(each, { throwIfNoEntry: false })?.isSymbolicLink())
  if (link === undefined) return []
  return [link, ...linksOnTheWayTo(join(resolve(dirname(link), readlinkSync(link)), path.slice(link.length)))]
}

const isEmptied = ({ access }: Rule): boolean => access === "hidden" || access === "throwaway"

const mount = ({ access, path, source = path }: Rule): ReadonlyArray<string> => {
  if (access === "write") return ["--bind", source, path]
  if (access === "read" || access === "shown") return ["--ro-bind", source, path]
  return statSync(path).isDirectory() ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path]
}

/** Of two rules for one path, the later wins. Those for paths that do not exist are dropped. */
export const mountsFor = (all: ReadonlyArray<Rule>): ReadonlyArray<string> => {
  const present = all.filter(({ path }) => isAbsolute(path) && existsSync(path))
  const wanted = new Map(present.map((rule) => [realpathSync.native(rule.path), rule]))
  wanted.delete("/")
  const paths = [...wanted.keys()]
  const made = new Map<string, Rule>()
  const around = (path: string): Rule =>
    lineage(dirname(path)).flatMap((each) => made.get(each) ?? [])[0] ?? { path: "/", access: "read" }

  for (const [path, rule] of [...wanted].toSorted(([a], [b]) => a.length - b.length)) {
    const outer = around(path)
    const holdsMore = (): boolean => paths.some((other) => other !== path && isWithin(other, path))
    if (rule.access === "shown" && !isEmptied(outer)) continue
    if (rule.access === "hidden" && isEmptied(outer) && !holdsMore()) continue
    // A mount point cannot be renamed, but a directory above it could be, and another put in its place.
    if (outer.access === "write" && rule.access !== "write")
      for (const between of lineage(dirname(path)).toReversed())
        if (between.length > outer.path.length) made.set(between, { path: between, access: "write" })
    made.set(path, { ...rule, path })
  }

  const links = new Set(
    present.flatMap(({ access, path }) =>
      access === "hidden" || wanted.has(path) ? [] : linksOnTheWayTo(resolve(path))
    )
  )
  const mounted = [...made.values()]
  return [
    ...mounted.flatMap(mount),
    ...[...links].filter((link) => isEmptied(around(link))).flatMap((link) => ["--symlink", readlinkSync(link), link]),
    // Last, since mount points are made inside them. A write there then fails, and is not silently lost.
    ...mounted
      .filter(({ access, path }) => access === "hidden" && statSync(path).isDirectory())
      .flatMap(({ path }) => ["--remount-ro", path])
  ]
}
