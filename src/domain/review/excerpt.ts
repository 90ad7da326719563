/** Picks the part of a long log that shows what went wrong. */
import { headline } from "../text.ts"

/** Most telling first, so that a flood of warnings cannot crowd out the failure. */
const signs: ReadonlyArray<RegExp> = [
  /^\s*(not ok|FAIL|FAILED|--- FAIL|✖|×|●|Traceback|panic:|E {2,})|panicked at|\w(Error|Exception)\b|\berror(\[\w+\]| TS\d+)?:/,
  /\b(errors?|fail(ed|ure|s)?|fatal|expected|cannot|denied|not found)\b/i
]

const LINES_BEFORE = 2
const LINES_AFTER = 12
const LAST_LINES = 15
const LINE_BUDGET = 400

const shorten = (line: string): string => {
  if (line.length <= LINE_BUDGET) return line
  const at = signs.map((sign) => line.search(sign)).find((index) => index >= 0) ?? 0
  const start = Math.max(0, at - LINE_BUDGET / 4)
  return `${start > 0 ? "…" : ""}${line.slice(start, start + LINE_BUDGET).toWellFormed()}…`
}

export const excerpt = (log: string, budget = 6000): string => {
  if (log.length <= budget) return log.trim()
  const lines = log.trimEnd().split("\n").map(shorten)
  const kept = new Set<number>()
  const shapes = new Set<string>()
  let spent = 0
  const keep = (index: number, limit: number): void => {
    const line = lines[index]
    if (line === undefined || kept.has(index) || spent + line.length > limit) return
    kept.add(index)
    spent += line.length + 1
  }

  for (let back = 1; back <= LAST_LINES; back++) keep(lines.length - back, budget / 4)
  for (const sign of signs) {
    for (const [index, line] of lines.entries()) {
      if (!sign.test(line)) continue
      // Lines that differ only in their numbers are one message repeated.
      const shape = line.replace(/\d+/g, "")
      if (shapes.has(shape)) continue
      shapes.add(shape)
      for (let offset = 0; offset <= LINES_AFTER; offset++) keep(index + offset, budget)
      for (let offset = 1; offset <= LINES_BEFORE; offset++) keep(index - offset, budget)
    }
  }
  return [...kept]
    .toSorted((a, b) => a - b)
    .map((index) => `${index > 0 && !kept.has(index - 1) ? "[…]\n" : ""}${lines[index]}`)
    .join("\n")
}

const TELLING = [
  /\w(Error|Exception)\b|\berror(\[\w+\]| TS\d+)?:|panicked at|not found|No such file/i,
  /^\s*(not ok|FAIL|✖|×)|\b(errors?|fail(ed|ure)?|fatal|cannot|denied|missing|expected)\b/i,
  /^(?!Exit code \d+$).*\p{L}/u
]

/** The one line of a failure's output that says most. */
export const errorLine = (output: string): string => {
  const lines = output.split("\n").filter((line) => !/^\s*(>|at |\$ |throw )/.test(line))
  return headline(TELLING.map((sign) => lines.find((line) => sign.test(line))).find(Boolean) ?? "no output", 160)
}

/** Every line that names a failed test or an error, or failing that the one that says most. */
export const errorLines = (output: string): ReadonlyArray<string> => {
  const named = output.split("\n").filter((line) => signs[0]?.test(line))
  return named.length > 0 ? named : [errorLine(output)]
}
