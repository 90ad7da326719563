/** Calling a tool by name, with arguments that a model wrote. Each failure is a message for that model. */
import { Cause, Effect, Option, Schema, Stream } from "effect"
import { asRefused, Refused } from "../../domain/errors.ts"
import { suggest } from "../../domain/text.ts"
import type { Tools } from "./toolkit.ts"

export interface CheckedCall {
  readonly tool: Tools["offered"][number]
  readonly arguments: Schema.JsonObject
}

export const checkCall = Effect.fnUntraced(function* (
  { offered }: Tools,
  name: string,
  given: Readonly<Record<string, unknown>>
): Effect.fn.Return<CheckedCall, Refused> {
  const tool = offered.find((each) => each.name === name)
  if (tool === undefined) {
    const names = offered.map((each) => each.name)
    return yield* new Refused({ message: `There is no tool "${name}". ${suggest(name, names)}` })
  }
  // Models often fill an argument that they do not need with null or "".
  const used = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null && value !== ""))
  // A tool may be offered with fewer arguments than its handler takes.
  if ("project" in used && !("project" in tool.parametersSchema.fields))
    return yield* new Refused({ message: `${name} takes no "project" here. Leave it out.` })
  const json = Schema.decodeUnknownEffect(Schema.JsonObject)(used)
  return { tool, arguments: yield* Effect.mapError(json, asRefused) }
})

export const runCall = (tools: Tools, call: CheckedCall): Effect.Effect<unknown, Refused> =>
  tools.handle(call.tool.name, call.arguments, undefined, { onExcessProperty: "error" }).pipe(
    Effect.flatMap(Stream.runLast),
    Effect.map((last) => Option.getOrUndefined(last)?.result),
    Effect.mapError(
      (error) => new Refused({ message: error._tag === "AiError" ? error.reason.message : error.message })
    ),
    Effect.catchDefect((defect) =>
      Effect.andThen(
        Effect.logError(Cause.die(defect)),
        new Refused({ message: `Rick hit an unexpected error: ${defect}` })
      )
    )
  )
