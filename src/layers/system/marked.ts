/** Finds and ends processes by a mark in their environment, which descendants inherit even when they leave the group. */
import { Effect } from "effect"
import { execFile } from "node:child_process"
import { readdirSync, readFileSync } from "node:fs"
import { promisify } from "node:util"

export const MARK = "RICK_PROCESS"

const GRACE_MS = 1500
const POLL_MS = 25

/** Processes come and go, and other users' cannot be read or signalled. Neither is an error here. */
const ifAllowed = <A>(action: () => A): A | undefined => {
  try {
    return action()
  } catch {
    return undefined
  }
}

const onLinux = (needle: string): Effect.Effect<ReadonlyArray<number>> =>
  Effect.sync(() =>
    readdirSync("/proc")
      .filter((name) => /^\d+$/.test(name) && ifAllowed(() => readFileSync(`/proc/${name}/environ`))?.includes(needle))
      .map(Number)
  )

const withPs = (needle: string): Effect.Effect<ReadonlyArray<number>> =>
  Effect.tryPromise(() =>
    promisify(execFile)("/bin/ps", ["-xEww", "-o", "pid=,command="], { maxBuffer: 1 << 28 })
  ).pipe(
    Effect.map(({ stdout }) =>
      stdout.split("\n").flatMap((line) => (line.includes(needle) ? [Number.parseInt(line, 10)] : []))
    ),
    Effect.catch((error) => Effect.as(Effect.logWarning("Cannot list processes", error.cause), []))
  )

/** Asks every process whose mark starts with `prefix` to end, then kills those that do not. */
export const endMarked = Effect.fnUntraced(function* (prefix: string): Effect.fn.Return<void> {
  const find = (process.platform === "linux" ? onLinux : withPs)(`${MARK}=${prefix}`)
  const asked = new Set<number>()
  for (let waited = 0; waited <= 2 * GRACE_MS; waited += POLL_MS) {
    const pids = (yield* find).filter((pid) => pid !== process.pid)
    if (pids.length === 0) return
    for (const pid of pids) {
      if (waited >= GRACE_MS || !asked.has(pid))
        ifAllowed(() => process.kill(pid, waited < GRACE_MS ? "SIGTERM" : "SIGKILL"))
      asked.add(pid)
    }
    // A real timer: processes end in real time, whatever clock the caller runs on.
    yield* Effect.promise(() => new Promise((resolve) => setTimeout(resolve, POLL_MS)))
  }
})
