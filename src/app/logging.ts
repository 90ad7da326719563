/** Logs go to stderr, at the level that a variable names. */
import { Effect, Layer, Logger, type LogLevel, References } from "effect"
import { Environment } from "../services/system/Environment.ts"

const LEVELS: ReadonlyArray<LogLevel.LogLevel> = ["Debug", "Info", "Warn", "Error", "None"]

export const logging = (variable: "RICK_LOG_LEVEL" | "SIMPLE_RICK_LOG_LEVEL"): Layer.Layer<never, never, Environment> =>
  Layer.mergeAll(
    Logger.layer([Logger.withConsoleError(Logger.formatLogFmt)]),
    Layer.effect(
      References.MinimumLogLevel,
      Effect.map(
        Environment,
        ({ variables }) =>
          LEVELS.find((level) => variables[variable]?.toLowerCase().startsWith(level.toLowerCase())) ?? "Info"
      )
    )
  )
