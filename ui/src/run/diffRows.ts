/** A patch as rows for a virtual list, with each finding under its line. */
import type { TrackedFinding } from "../../../src/domain/review/ledger.ts"
import { sectionsOf } from "../../../src/domain/review/patch.ts"
import { clip } from "../../../src/domain/text.ts"

interface Line {
  readonly kind: "added" | "removed" | "same"
  readonly text: string
  readonly old: number | undefined
  readonly new: number | undefined
}

type Body = Line | { readonly kind: "note"; readonly text: string }

export interface DiffFile {
  readonly kind: "file"
  readonly path: string
  readonly added: number
  readonly removed: number
  readonly body: ReadonlyArray<Body>
}

export type DiffRow = DiffFile | Body | { readonly kind: "finding"; readonly finding: TrackedFinding }

const LONGEST_LINE = 4000
const WORTH_SAYING = /^(new file|deleted file|rename from|old mode|new mode|GIT binary patch).*/gm

const readHunk = (hunk: string): ReadonlyArray<Body> => {
  const [range = "", ...lines] = hunk.split("\n")
  let [old = 0, now = 0] = /^-(\d+)(?:,\d+)? \+(\d+)/.exec(range)?.slice(1).map(Number) ?? []
  const body = lines.filter(Boolean).map((line): Body => {
    const text = clip(line.slice(1), LONGEST_LINE)
    if (line.startsWith("+")) return { kind: "added", text, old: undefined, new: now++ }
    if (line.startsWith("-")) return { kind: "removed", text, old: old++, new: undefined }
    return line.startsWith("\\") ? { kind: "note", text } : { kind: "same", text, old: old++, new: now++ }
  })
  return [{ kind: "note", text: `@@ ${range}` }, ...body]
}

export const readFiles = (patch: string): ReadonlyArray<DiffFile> =>
  sectionsOf(patch).map(({ header, hunks, path }) => {
    const notes = (header.match(WORTH_SAYING) ?? []).map((text): Body => ({ kind: "note", text }))
    const body = [...notes, ...hunks.flatMap(readHunk)]
    const count = (kind: Body["kind"]): number => body.filter((row) => row.kind === kind).length
    return { kind: "file", path, body, added: count("added"), removed: count("removed") }
  })

/** A finding whose line is not in the patch goes under its file's name, and one whose file is not goes first. */
export const diffRows = (
  files: ReadonlyArray<DiffFile>,
  findings: ReadonlyArray<TrackedFinding>
): ReadonlyArray<DiffRow> => {
  const paths = new Set(files.map(({ path }) => path))
  const byFile = Map.groupBy(findings, ({ file = "" }) =>
    [file, file.replace(/^(\.|b)\//, "")].find((path) => paths.has(path))
  )
  const rows: Array<DiffRow> = []
  const add = (some: ReadonlyArray<TrackedFinding> = []): void => {
    for (const finding of some) rows.push({ kind: "finding", finding })
  }
  add(byFile.get(undefined))
  for (const file of files) {
    const byRow = Map.groupBy(
      byFile.get(file.path) ?? [],
      ({ line }): DiffRow =>
        file.body.find((row) => line !== undefined && row.kind !== "note" && row.new === line) ?? file
    )
    for (const row of [file, ...file.body]) {
      rows.push(row)
      add(byRow.get(row))
    }
  }
  return rows
}
