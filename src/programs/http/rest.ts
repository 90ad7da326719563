/** Memory over plain HTTP: `GET /api/graph`, `GET /api/sessions` and `POST /api/record`. */
import { Effect, Predicate, Schema } from "effect"
import { HttpServerRequest } from "effect/http"
import { resolve } from "node:path"
import { RecordRequest } from "../../domain/api/memory.ts"
import { Refused, type RickError } from "../../domain/errors.ts"
import { amountOf, LIMITS, pastLimit } from "../../domain/limits.ts"
import { type MemoryApi, withMemory } from "../../services/memory/MemoryApi.ts"

export interface RestRoute {
  readonly method: "GET" | "POST"
  answer(
    query: URLSearchParams,
    directory: string
  ): Effect.Effect<unknown, RickError, MemoryApi | HttpServerRequest.HttpServerRequest>
}

const Limit = Schema.FiniteFromString.check(Schema.isInt(), Schema.isBetween({ minimum: 1, maximum: 10_000 }))

const projectIn = (query: URLSearchParams, directory: string): string => resolve(directory, query.get("project") ?? "")

const limitIn = (query: URLSearchParams): Effect.Effect<number, Refused> =>
  Effect.mapError(
    Schema.decodeEffect(Limit)(query.get("limit") ?? "500"),
    () => new Refused({ message: "limit is a whole number from 1 to 10000." })
  )

const isDeeper = (value: unknown, levels: number): boolean =>
  Predicate.isObjectKeyword(value) && (levels === 0 || Object.values(value).some((each) => isDeeper(each, levels - 1)))

const Turn = RecordRequest.check(
  Schema.makeFilter(
    ({ tool_input }) =>
      !isDeeper(tool_input, LIMITS.recordDepth.most) || pastLimit("The nesting of tool_input", LIMITS.recordDepth)
  )
)

const body = Effect.mapError(
  HttpServerRequest.schemaBodyJson(Turn),
  ({ message }) =>
    new Refused({
      message: `Send a JSON object of at most ${amountOf(LIMITS.request)} with role, and content or tool_name and tool_input. ${message}`
    })
)

export const REST: ReadonlyMap<string, RestRoute> = new Map<string, RestRoute>([
  [
    "/api/graph",
    {
      method: "GET",
      answer: (query, directory) =>
        Effect.flatMap(limitIn(query), (limit) =>
          withMemory((memory) => memory.graph({ project: projectIn(query, directory), limit }))
        )
    }
  ],
  [
    "/api/sessions",
    {
      method: "GET",
      answer: (query, directory) =>
        Effect.flatMap(limitIn(query), (limit) =>
          withMemory((memory) => memory.sessions({ project: projectIn(query, directory), limit }))
        )
    }
  ],
  [
    "/api/record",
    {
      method: "POST",
      answer: (query, directory) => {
        const project = projectIn(query, directory)
        return Effect.flatMap(body, (turn) =>
          withMemory((memory) => Effect.tap(memory.record({ project, turn }), memory.attend({ project })))
        )
      }
    }
  ]
])
