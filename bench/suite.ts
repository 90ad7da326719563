/** What a suite is, and what suites measure with. */
import { mkdtempSync, realpathSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"

export interface Row {
  readonly measure: string
  readonly rick: number
  /** What Rick is compared with, measured in the same run. */
  readonly beside?: { readonly name: string; readonly value: number }
  /** A bound on the ratio to `beside`, or on Rick's own figure. */
  readonly target?: readonly [of: "ratio" | "rick", is: "≤" | "≥", bound: number]
}

/** A file that exports `run`, and is listed in `main.ts`. */
export interface Suite {
  run(): Promise<ReadonlyArray<Row>>
}

export const median = (values: ReadonlyArray<number>): number =>
  values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN

export const millis = async (action: () => unknown): Promise<number> => {
  const start = performance.now()
  await action()
  return performance.now() - start
}

/** The contenders take turns, so that a slow spell of the machine falls on all of them. Returns each one's results. */
export const interleave = async <Name extends string, A>(
  passes: number,
  contenders: Readonly<Record<Name, () => Promise<A>>>
): Promise<(name: Name) => ReadonlyArray<A>> => {
  const results: Array<{ name: string; value: A }> = []
  for (let pass = 0; pass < passes; pass++) {
    for (const name in contenders) results.push({ name, value: await contenders[name]() })
  }
  return (name) => results.filter((each) => each.name === name).map((each) => each.value)
}

/** Calls `action` `count` times, with `width` calls under way at once. */
export const repeat = async <A>(count: number, width: number, action: () => Promise<A>): Promise<ReadonlyArray<A>> => {
  const results: Array<A> = []
  let started = 0
  const lane = async (): Promise<void> => {
    while (started++ < count) results.push(await action())
  }
  await Promise.all(Array.from({ length: width }, lane))
  return results
}

export const inScratch = async <A>(use: (directory: string) => Promise<A>): Promise<A> => {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), "rick-bench-")))
  try {
    return await use(directory)
  } finally {
    rmSync(directory, { recursive: true, force: true })
  }
}
