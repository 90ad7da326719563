/** TODO, FIXME and HACK comments. */
import { lead } from "./prose.ts"
import { type Finding, isSource, isTest, type Tree } from "./tree.ts"

const MAX_TODOS = 60
const PER_FILE = 5

const MARKED =
  /(?:^\s*\*|(?:^|\s)(?:\/\/+!?|#+|\/\*+|--|;+))\s*@?(TODO|FIXME|HACK|XXX)\b(?:\([^)]*\))?(?:[\s:,!-]|\d{8})*(.*)/
const COMMENT = /^\s*(?:\/\/+|#+|\*(?!\/)|--|;+)\s*(\S.*)/

/** A comment runs on until its sentence ends, or until something that looks like code or another note. */
const continued = (start: string, below: ReadonlyArray<string>): string => {
  let text = start
  for (const line of below) {
    const more = COMMENT.exec(line)?.[1]
    if (more === undefined || /([.!?]|\*\/)\s*$/.test(text) || MARKED.test(line) || /^@|[;{}]$|:?= /.test(more)) break
    text += ` ${more}`
  }
  return text.replace(/\*\/.*/, "").trim()
}

const todosIn = (path: string, source: string, at: number): ReadonlyArray<Finding> =>
  source.split(/\r?\n/).flatMap((line, index, lines): ReadonlyArray<Finding> => {
    const match = line.length < 400 ? MARKED.exec(line) : null
    if (match === null) return []
    const [, marker, start = ""] = match
    const isInString = (line.slice(0, match.index).match(/["`]/g)?.length ?? 0) % 2 === 1
    const note = continued(start, lines.slice(index + 1, index + 4))
    // "TODO: fix" tells a reader nothing.
    if (isInString || note.length < 10) return []
    const code = lines.slice(Math.max(index - 1, 0), index + 6).filter((each) => each.length < 400)
    return [
      {
        // Not the line number, which changes with every edit above it.
        key: `${path}#${marker}#${note}`,
        kind: "todo",
        summary: `${marker}: ${lead(note, 180)}`,
        text: `${marker} in ${path}: ${note}\n\n${code.join("\n")}`,
        at,
        ref: `${path}:${index + 1}`,
        files: [path],
        weight: ((marker === "FIXME" ? 60 : 40) + (note.length < 30 ? 0 : 10) - (isTest(path) ? 20 : 0)) / 100
      }
    ]
  })

export const todos = ({ dateOf, texts }: Tree): ReadonlyArray<Finding> => {
  const all = [...texts]
    .filter(([path]) => isSource(path))
    .flatMap(([path, source]) => todosIn(path, source, dateOf(path)).slice(0, PER_FILE))
    .toSorted((a, b) => (b.weight ?? 0) - (a.weight ?? 0) || b.at - a.at)
  // A note that was pasted into many files is one piece of work.
  return [...Map.groupBy(all, ({ summary }) => summary).values()]
    .flatMap((same) => same.slice(0, 1))
    .slice(0, MAX_TODOS)
}
