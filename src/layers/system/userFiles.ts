/** Reads the files that users write. One that is missing is not an error; one that cannot be read is. */
import { Effect } from "effect"
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { Refused } from "../../domain/errors.ts"

const utf8 = new TextDecoder("utf-8", { fatal: true })

// These files are small and usually absent, and every start looks for them, so a trip to the thread pool would cost more.
const ifPresent = <A>(path: string, fix: string, read: () => A): Effect.Effect<A | undefined, Refused> =>
  Effect.try({
    try: () => (existsSync(path) ? read() : undefined),
    catch: (cause) =>
      new Refused({ message: `Cannot read ${path}: ${cause instanceof Error ? cause.message : cause}. ${fix}` })
  })

export const readUserFile = (path: string): Effect.Effect<string | undefined, Refused> =>
  ifPresent(path, "It must be a readable file, saved as UTF-8.", () =>
    utf8.decode(readFileSync(path)).replace(/\r\n?/g, "\n")
  )

/** Hidden files, such as an editor's locks, are left out. */
export const listUserFiles = (directory: string, pattern: RegExp): Effect.Effect<ReadonlyArray<string>, Refused> =>
  ifPresent(directory, "It must be a readable directory.", () => readdirSync(directory)).pipe(
    Effect.map((names = []) => names.filter((name) => !name.startsWith(".") && pattern.test(name)).toSorted())
  )
