/**
 * Keeps the server's log small.
 *
 * The file is the process's stdout and stderr, opened for appending, so it is copied and emptied rather than renamed:
 * what Node prints as it crashes then still lands in it.
 */
import { Effect, Schedule } from "effect"
import { closeSync, existsSync, ftruncateSync, openSync, readSync, renameSync, statSync, writeFileSync } from "node:fs"

const LIMIT_BYTES = 5 * 1024 * 1024
const OLD_LOGS = 3
const INTERVAL = "5 seconds"

/** Synchronous, so that this process writes nothing between the copy and the emptying. */
const rotate = (file: string): void => {
  const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0
  if (size < LIMIT_BYTES) return
  const log = openSync(file, "r+")
  try {
    for (let age = OLD_LOGS - 1; age > 0; age--)
      if (existsSync(`${file}.${age}`)) renameSync(`${file}.${age}`, `${file}.${age + 1}`)
    // Of a flood, only the end is kept.
    const tail = Buffer.alloc(Math.min(size, 2 * LIMIT_BYTES))
    readSync(log, tail, { position: size - tail.length })
    writeFileSync(`${file}.1`, tail, { mode: 0o600 })
  } finally {
    // Even when the copy fails, as it does on a full disk.
    ftruncateSync(log)
    closeSync(log)
  }
}

export const rotateLog = (file: string): Effect.Effect<unknown> =>
  Effect.try(() => rotate(file)).pipe(
    Effect.catch(({ cause }) => Effect.delay(Effect.logWarning(`Cannot rotate ${file}: ${cause}`), "10 minutes")),
    Effect.repeat(Schedule.spaced(INTERVAL))
  )
