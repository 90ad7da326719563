/** What steps printed, as rows small enough for a virtual list. */
import type { StoredText } from "../../../src/domain/run/logText.ts"

export type OutputRow = string | { readonly heading: string } | { readonly answer: string }

const LONGEST_ANSWER = 20_000

/** A line, or as much of one as a browser lays out quickly. */
const PIECE = /[^\n]{1,2000}\n?|\n/gu

const known = new WeakMap<StoredText, ReadonlyArray<OutputRow>>()

const rowsOf = (stored: StoredText): ReadonlyArray<OutputRow> => {
  const { kind, text } = stored
  const isProse = kind === "output" && text.length <= LONGEST_ANSWER && !text.startsWith("{")
  const rows = isProse ? [{ answer: text }] : (text.match(PIECE) ?? [])
  known.set(stored, rows)
  return rows
}

const headingOf = ({ kind, round, step }: StoredText): string =>
  `${step} · round ${round}${kind === "log" ? "" : ` · ${kind === "output" ? "answer" : kind}`}`

export const outputRows = (texts: ReadonlyArray<StoredText>): ReadonlyArray<OutputRow> => {
  const rows: Array<OutputRow> = []
  let last: StoredText | undefined
  for (const text of texts) {
    if (text.step !== last?.step || text.round !== last.round || text.kind !== last.kind)
      rows.push({ heading: headingOf(text) })
    last = text
    for (const row of known.get(text) ?? rowsOf(text)) rows.push(row)
  }
  return rows
}
