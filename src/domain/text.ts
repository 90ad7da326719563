/** Fitting text to a place: a budget, a single line, a quotation. */
import { closest, distance } from "fastest-levenshtein"

/** Keeps the start and the end of `text`, and says how much is missing between them. */
export const clip = (text: string, budget: number): string => {
  if (text.length <= budget) return text
  const head = Math.ceil(budget * 0.75)
  const tail = text.slice(text.length - (budget - head))
  return `${text.slice(0, head)}\n[… ${text.length - budget} characters left out …]\n${tail}`.toWellFormed()
}

/** The first line that holds anything, without control characters. */
export const headline = (text: string, budget = 100): string => {
  const line = (/\S.*/.exec(text)?.[0] ?? "")
    .slice(0, budget * 4)
    .replace(/[\p{Cc}\s]+/gu, " ")
    .trim()
  return line.length <= budget
    ? line
    : `${line
        .slice(0, budget - 1)
        .trimEnd()
        .toWellFormed()}…`
}

/** Quotes `text` in a Markdown fence that nothing inside it can close. */
export const fenced = (text: string, language = "text"): string => {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2)
  const fence = "`".repeat(longest + 1)
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`
}

/** The sentence that follows "X is unknown": the likely typo, or else the choices. */
export const suggest = (typed: string, known: ReadonlyArray<string>): string => {
  if (known.length === 0) return "There are none."
  const names = known.map((name) => name.toLowerCase())
  const nearest = closest(typed.toLowerCase(), names)
  return distance(typed.toLowerCase(), nearest) <= Math.max(2, typed.length / 2)
    ? `Did you mean "${known[names.indexOf(nearest)]}"?`
    : `Choose from: ${known.join(", ")}.`
}

/** Text copied from a web page comes with no-break and zero-width spaces, which its reader cannot see. */
export const asSeen = (text: string): string =>
  text.replace(/[\u00A0\u202F]/g, " ").replace(/[\u200B\u2060\uFEFF]/g, "")

/** A pasted value without the spaces and quotes around it. Absent if that leaves nothing. */
export const unquoted = (text: string | undefined): string | undefined =>
  text?.replace(/^[\s"'`<“”‘’]+|(?<![\s"'`>“”‘’])[\s"'`>“”‘’]+$/g, "") || undefined

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`

export const shortId = (id: string): string => id.slice(0, 8)

export const duration = (millis: number): string => {
  if (millis < 59_950) return `${(Math.max(0, millis) / 1000).toFixed(1)}s`
  const seconds = Math.round(millis / 1000)
  const pair = (large: number, unit: string, small: number, next: string): string =>
    `${Math.floor(large)}${unit}${String(Math.floor(small)).padStart(2, "0")}${next}`
  return seconds < 3600
    ? pair(seconds / 60, "m", seconds % 60, "s")
    : pair(seconds / 3600, "h", (seconds / 60) % 60, "m")
}
