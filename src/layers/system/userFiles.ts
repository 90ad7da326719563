/** Reads the files that users write. One that is missing is not an error; one that cannot be read is. */
import { Effect } from "effect"
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs"
import { basename, dirname, join } from "node:path"
import { Refused } from "../../domain/errors.ts"
import { LIMITS, pastLimit } from "../../domain/limits.ts"

const utf8 = new TextDecoder("utf-8", { fatal: true })
const FIX = "It must be a readable file, saved as UTF-8."

// These files are small and usually absent, and every start looks for them, so a trip to the thread pool would cost more.
const ifPresent = <A>(path: string, fix: string, read: () => A): Effect.Effect<A | undefined, Refused> =>
  Effect.try({
    try: () => (existsSync(path) ? read() : undefined),
    catch: (cause) =>
      new Refused({ message: `Cannot read ${path}: ${cause instanceof Error ? cause.message : cause}. ${fix}` })
  })

export const readUserFile = Effect.fnUntraced(function* (path: string): Effect.fn.Return<string | undefined, Refused> {
  const size = yield* ifPresent(path, FIX, () => statSync(path).size)
  if (size === undefined) return undefined
  if (size > LIMITS.userFile.most) return yield* new Refused({ message: pastLimit(path, LIMITS.userFile) })
  const text = yield* ifPresent(path, FIX, () => utf8.decode(readFileSync(path)))
  if (text?.includes("\0"))
    return yield* new Refused({ message: `Cannot read ${path}: it has zero bytes in it. ${FIX}` })
  return text?.replace(/\r\n?/g, "\n")
})

const namesIn = (directory: string): Effect.Effect<ReadonlyArray<string>, Refused> =>
  Effect.map(
    ifPresent(directory, "It must be a readable directory.", () => readdirSync(directory)),
    (names = []) => names
  )

const stemOf = (name: string): string => name.toLowerCase().replace(/^\.|(\.(ya?ml|md|markdown))?(\.txt)?$/g, "")

/** For a file that is known by its name. One with nearly that name, such as `config.yml`, is not passed over in silence. */
export const readNamedFile = Effect.fnUntraced(function* (path: string): Effect.fn.Return<string | undefined, Refused> {
  const wanted = basename(path)
  const others = (yield* namesIn(dirname(path))).filter((name) => name !== wanted && stemOf(name) === stemOf(wanted))
  const text = yield* readUserFile(path)
  const misnamed = others.find((name) => text === undefined || name.endsWith(".yml"))
  if (misnamed === undefined) return text
  const fix = text === undefined ? `Rename it to ${wanted}.` : `Move what you need into ${wanted}, and delete it.`
  return yield* new Refused({ message: `${join(dirname(path), misnamed)} is not read. ${fix}` })
})

/** Hidden files, such as an editor's locks, are left out. */
export const listUserFiles = (directory: string, pattern: RegExp): Effect.Effect<ReadonlyArray<string>, Refused> =>
  Effect.map(namesIn(directory), (names) =>
    names.filter((name) => !name.startsWith(".") && pattern.test(name)).toSorted()
  )
