/** The work that every engine does: `a > b > c > (d, e) > f > g`, each step returning 1 KB. */

/** Each step, with the steps that it follows. */
export const GRAPH = { a: [], b: ["a"], c: ["b"], d: ["c"], e: ["c"], f: ["d", "e"], g: ["f"] } as const

/** The same graph for engines that run code: the steps of a stage run together, and the stages one after another. */
export const STAGES: ReadonlyArray<ReadonlyArray<string>> = [
  ...Map.groupBy(Object.entries(GRAPH), ([, after]) => after.join()).values()
].map((stage) => stage.map(([step]) => step))

export const PROMPT = "Make parseDate accept two-digit years"

export const REPORT = `## What changed

\`parseDate\` in src/dates/parse.ts now accepts two-digit years. Years 00-68 map to 2000-2068 and 69-99 to 1969-1999,
as strptime does (https://pubs.opengroup.org/onlinepubs/9699919799/functions/strptime.html).

\`\`\`ts
const token = scanner.next(/\\d{2,4}/)
if (token === undefined) throw new SyntaxError("Expected a year at " + scanner.position)
const year = token.length === 2 ? pivot(Number(token), options.century ?? 1969) : Number(token)
\`\`\`

## Tests

- test/dates/parse.test.ts: added cases for "01/02/68", "01/02/69" and the leap day "02/29/00".
- \`npm test\` passes: 148 tests in 12 files, 2.31 s. \`npm run lint\` reports nothing new.

## For the reviewer

Three-digit years are still refused, with the same message as before. The cache key in src/dates/cache.ts includes the
options, so callers that pass their own century do not share entries. I left \`formatDate\` alone: it always writes four
digits, and the CSV export depends on that. The README's table of formats has a new row, and the changelog has an entry.`

/** Different for every step of every run, so that no cache can help. */
export const resultOf = (run: string, step: string): string =>
  `Step ${step} of ${run} is done\n\n${REPORT}`.slice(0, 1024)

export interface Contender {
  /** Takes one new run to its end, and returns its id. */
  run(): Promise<string>
  /** The results that the database holds for a run, by step. Fails unless it says that the run completed. */
  stored(run: string): Promise<Readonly<Record<string, string>>>
  /** The MB that its server's processes hold now, if it has a server. */
  serverMemory?(): number
  close(): Promise<void>
}

/** A contender's file exports this as `open`. */
export type Open = (directory: string) => Promise<Contender>
