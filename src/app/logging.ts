/** Logs go to stderr, at the level that a variable names. */
import { Context, Effect, identity, Layer, Logger, type LogLevel, References } from "effect"
import { Environment } from "../services/system/Environment.ts"

const LEVELS: ReadonlyArray<LogLevel.LogLevel> = ["Debug", "Info", "Warn", "Error", "None"]

/** The server's log is kept in a file, so the server sets this. A client is spared loading the rules. */
export const LogRedaction = Context.Reference<(text: string) => string>("rick/LogRedaction", {
  defaultValue: () => identity
})

const VALUE = /(?<==)(?:"[^"\\]*(?:\\.[^"\\]*)*"|\S+)/g

/** Value by value, since the escapes of a quoted one would hide a secret from the rules. */
const format = Logger.make((entry) => {
  const redact = entry.fiber.getRef(LogRedaction)
  return Logger.formatLogFmt
    .log(entry)
    .replace(VALUE, (value) => (value.startsWith('"') ? JSON.stringify(redact(JSON.parse(value))) : redact(value)))
})

export const logging = (variable: "RICK_LOG_LEVEL" | "SIMPLE_RICK_LOG_LEVEL"): Layer.Layer<never, never, Environment> =>
  Layer.mergeAll(
    Logger.layer([Logger.withConsoleError(format)]),
    Layer.effect(
      References.MinimumLogLevel,
      Effect.map(
        Environment,
        ({ variables }) =>
          LEVELS.find((level) => variables[variable]?.toLowerCase().startsWith(level.toLowerCase())) ?? "Info"
      )
    )
  )
