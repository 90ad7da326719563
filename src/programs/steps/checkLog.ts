/** What a check prints: kept for its verdict, and handed to the step's log as it arrives. */
import { Effect, Schedule, type Scope } from "effect"
import { stripVTControlCharacters } from "node:util"

/** Past this many characters a log keeps its start and its end. */
const LOG_LIMIT = 8_000_000
const LAST_LINES = 2000
const PACE = Schedule.spaced("500 millis")

/** Redaction must see a secret whole, and these two kinds can go on in the next line. */
const endsInsideSecret = (text: string): boolean =>
  text
    .match(/-----(BEGIN|END) [A-Z ]*PRIVATE KEY/g)
    ?.at(-1)
    ?.includes("BEGIN") === true || /secret_?access_?key\W*$/i.test(text)

export interface CheckLog {
  add(line: string): Effect.Effect<void>
  text(): string
}

/** Whatever has not been logged when the scope closes is logged then. */
export const checkLog = Effect.fnUntraced(function* (
  log: (text: string) => Effect.Effect<void>
): Effect.fn.Return<CheckLog, never, Scope.Scope> {
  const start: Array<string> = []
  const end: Array<string> = []
  let size = 0
  let logged = 0
  const keep = (line: string): void => {
    size += line.length + 1
    if (size <= LOG_LIMIT) start.push(line)
    else if (end.push(line.slice(-LAST_LINES)) > LAST_LINES) end.shift()
  }
  const textFrom = (line: number): string =>
    stripVTControlCharacters([...start.slice(line), ...(end.length > 0 ? ["[…]", ...end] : [])].join("\n"))

  const logNews = Effect.suspend(() => {
    // The end of a log that is too long is known only when the check is over.
    if (logged === start.length || end.length > 0) return Effect.void
    const news = textFrom(logged)
    if (endsInsideSecret(news)) return Effect.void
    logged = start.length
    return log(news)
  })
  yield* Effect.addFinalizer(() => (logged < start.length || end.length > 0 ? log(textFrom(logged)) : Effect.void))
  yield* Effect.forkScoped(Effect.repeat(Effect.uninterruptible(logNews), PACE))

  return { add: (line) => Effect.sync(() => keep(line)), text: () => textFrom(0) }
})
