/** Injected events, turned into the commands that any other caller would send. */
import { Effect, Schema } from "effect"
import { Refused, type RickError } from "../../domain/errors.ts"
import { Enriching } from "../../domain/external/dispatch.ts"
import type { Control } from "../../domain/run/commands.ts"
import type { StartRequest } from "../../domain/run/plan.ts"
import { MaybeText } from "../../domain/schemas.ts"
import { headline } from "../../domain/text.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { Workflows } from "../../services/run/Workflows.ts"
import { Api } from "../../services/system/Api.ts"
import type { EventEnvelope } from "./generated/rick/handler/v1/handler_pb.ts"
import { tidyId, toText } from "./wire.ts"

const Requested = Schema.Struct({
  prompt: MaybeText,
  workflow_id: MaybeText,
  repo: MaybeText,
  ticket: MaybeText,
  source: MaybeText,
  base: MaybeText,
  backend: MaybeText
})
const Reasoned = Schema.Struct({ reason: MaybeText })
const Guiding = Schema.Struct({ content: Schema.String, target: MaybeText })

const INJECTABLE = "workflow.requested, .cancelled, .paused or .resumed, operator.guidance or context.enrichment"

/** Clients in typed languages send an empty string for a field that they leave out. */
const given = (text: string | null | undefined): string | undefined => text || undefined

const isCommandId = Schema.is(Schema.String.check(Schema.isGUID()))

/** Returns the id of the run. */
const carryOut = Effect.fnUntraced(function* (
  event: EventEnvelope,
  caller: Partial<StartRequest>,
  handler: string
): Effect.fn.Return<string, RickError, Api | Workflows> {
  const api = yield* Api
  const id = given(tidyId(event.correlationId || event.aggregateId))
  const command_id = isCommandId(event.id) ? event.id.toLowerCase() : undefined
  const payload = <A>(schema: Schema.Codec<A>): Effect.Effect<A, Refused> =>
    Effect.mapError(
      Schema.decodeEffect(Schema.fromJsonString(schema))(toText(event.payload) || "{}"),
      ({ message }) =>
        new Refused({ message: `The payload of ${event.type} cannot be read: ${message}. Mend it, and send it again.` })
    )
  const run =
    id === undefined
      ? Effect.fail(new Refused({ message: "The event names no run. Set its correlation_id." }))
      : Effect.map(api.status({ id }), ({ workflow_id }) => workflow_id)
  const control = (command: Control): Effect.Effect<string, RickError> =>
    Effect.flatMap(run, (found) =>
      Effect.map(api.control({ id: found, control: command, command_id }), ({ workflow_id }) => workflow_id)
    )

  switch (event.type) {
    case "workflow.requested": {
      const { prompt, workflow_id, ...rest } = yield* payload(Requested)
      const named = Object.fromEntries(Object.entries({ ...rest, dag: workflow_id }).filter(([, text]) => text))
      const request = { ...caller, ...named, prompt: prompt ?? "" }
      return (yield* api.start({ request, command_id: id ?? command_id })).workflow_id
    }
    case "workflow.cancelled":
      return yield* control({ type: "cancel", reason: given((yield* payload(Reasoned)).reason) })
    case "workflow.paused":
      return yield* control({ type: "pause", reason: given((yield* payload(Reasoned)).reason) })
    case "workflow.resumed":
      return yield* control({ type: "resume" })
    case "operator.guidance": {
      const { content, target } = yield* payload(Guiding)
      return yield* control({ type: "guide", content, target: given(target), resume: false, injector: handler })
    }
    case "context.enrichment": {
      const { kind = "", source, summary } = yield* payload(Enriching)
      const commands = [
        { type: "enrich", enrichment: { source: source || handler, kind, summary, injector: handler } }
      ] as const
      return (yield* (yield* Workflows).transact(yield* run, { source: "operator", id: command_id, commands })).id
    }
    default:
      return yield* new Refused({ message: `"${headline(event.type)}" cannot be injected. Send ${INJECTABLE}.` })
  }
})

export const inject = Effect.fnUntraced(function* (
  event: EventEnvelope | undefined,
  caller: Partial<StartRequest>,
  handler: string
) {
  if (event === undefined) return yield* new Refused({ message: `The request has no event. Send ${INJECTABLE}.` })
  const correlationId = yield* carryOut(event, caller, handler)
  const stored = (yield* (yield* EventStore).stream(correlationId)).findLast(({ type }) => type === event.type)
  return { correlationId, eventId: stored?.id }
})
