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
  const rows = known.get(stored) ?? (isProse ? [{ answer: text }] : (text.match(PIECE) ?? []))
  known.set(stored, rows)
  return rows
}

export const outputRows = (texts: ReadonlyArray<StoredText>): ReadonlyArray<OutputRow> => {
  const rows: Array<OutputRow> = []
  let last = ""
  for (const text of texts) {
    const heading = `${text.step} · round ${text.round}${text.kind === "log" ? "" : ` · ${text.kind === "output" ? "answer" : text.kind}`}`
    if (heading !== last) rows.push({ heading })
    last = heading
    for (const row of rowsOf(text)) rows.push(row)
  }
  return rows
}
