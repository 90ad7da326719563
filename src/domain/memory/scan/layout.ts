/** The tree in one line: the directories that hold most of the code, and where the program starts. */
import { listed } from "./prose.ts"
import { depthOf, isForeign, isSource, isTest, tally } from "./tree.ts"

const ENTRY =
  /^((src|lib|app)\/)?(main|index|cli|server|app|lib|manage)\.\w+$|^(src\/)?\w+\/__main__\.py$|^(cmd|cli)\/[^/]+\/main\.go$|^bin\/[\w.-]+$|Application\.(java|kt)$/

/** A directory's subdirectories with their numbers of files, the largest first. */
const children = (files: ReadonlyArray<string>, parent: string): ReadonlyArray<readonly [string, number]> =>
  tally(
    files.flatMap((file) => (file.startsWith(parent) && /^[^./][^/]*\//.exec(file.slice(parent.length))?.[0]) || [])
  )

/** Goes down through directories that hold only one other, as in `src/main/java/com/`. */
const descend = (files: ReadonlyArray<string>, directory: string): string => {
  const [first] = children(files, directory)
  return first?.[1] === files.length ? descend(files, directory + first[0]) : directory
}

export const layout = (all: ReadonlyArray<string>, declared: ReadonlyArray<string>): string => {
  const files = all.filter((file) => !isForeign(file))
  const sources = files.filter(isSource)
  const code = new Map(children(sources, ""))
  const directories = children(files, "")
    .toSorted(([a], [b]) => (code.get(b) ?? 0) - (code.get(a) ?? 0))
    .map(([name, count], rank) => {
      if (rank > 2 || count < 12 || !code.has(name) || isTest(name)) return `${name} (${count})`
      const own = files.filter((file) => file.startsWith(name))
      const directory = descend(own, name)
      const inside = children(own, directory).map(([child]) => child.slice(0, -1))
      return `${directory} (${count}${inside.length > 0 ? `: ${listed(inside, rank === 0 ? 8 : 4)}` : ""})`
    })
  const top = sources.filter((file) => !file.includes("/") && !isTest(file) && !/^\.|\.config\.|\.d\.\w*ts$/.test(file))
  const present = new Set(files)
  // A manifest often names build output, which is not where anyone edits.
  const entries = new Set([
    ...declared.filter((entry) => present.has(entry) || entry.includes(":")),
    ...sources.filter((file) => ENTRY.test(file) && !isTest(file)).toSorted((a, b) => depthOf(a) - depthOf(b))
  ])
  const others = top.filter((file) => !entries.has(file))
  return [
    directories.length > 0 ? `Layout, with file counts: ${listed(directories, 8)}.` : "",
    others.length > 0 ? `Code in the root: ${listed(others, 4)}.` : "",
    entries.size > 0 ? `Entry points: ${listed([...entries], 4)}.` : ""
  ]
    .filter((part) => part !== "")
    .join(" ")
}
