/** Between Rick's own types and the messages of handler.proto. */
import type { MessageInitShape } from "@bufbuild/protobuf"
import { Option } from "effect"
import { type Answer, decodeObject, type Dispatch } from "../../domain/external/dispatch.ts"
import { LIMITS } from "../../domain/limits.ts"
import type { RunEvent } from "../../domain/run/events.ts"
import { clip } from "../../domain/text.ts"
import type { DispatchMessageSchema, HandlerResult } from "./generated/rick/handler/v1/handler_pb.ts"

/** Room for the envelopes around the payloads. */
export const LARGEST_PAYLOAD = LIMITS.grpcMessage.most - 64 * 1024

export type Outgoing = NonNullable<MessageInitShape<typeof DispatchMessageSchema>["msg"]>

export const tidyId = (id: string): string => id.trim().toLowerCase()

export const toBytes = (value: unknown): Uint8Array => new TextEncoder().encode(JSON.stringify(value))

export const toText = (bytes: Uint8Array): string => new TextDecoder().decode(bytes)

/** Long enough for a path, so that shortening never spoils one. */
const SHORTEST_TEXT = 4096

/**
 * What others have put in a run can add up to more than gRPC clients accept, and would end the handler's stream at each
 * delivery. So the longest texts are shortened, and the oldest entries of lists left out, until it fits.
 */
const fitted = (payload: object): Uint8Array => {
  let bytes = toBytes(payload)
  for (let most = 2 ** 19; bytes.length > LARGEST_PAYLOAD && most >= 1; most /= 2) {
    const shorten = (_: string, value: unknown): unknown => {
      if (Array.isArray(value)) return value.slice(-most)
      return typeof value === "string" ? clip(value, Math.max(most, SHORTEST_TEXT)) : value
    }
    bytes = new TextEncoder().encode(JSON.stringify({ ...payload, shortened: true }, shorten))
  }
  return bytes
}

/** A handler's own event is given as that handler sent it. Redaction may have left its payload no longer JSON. */
const unwrap = (event: RunEvent): { readonly type: string; readonly payload: object } => {
  if (event.type !== "handler.emitted") return event
  const { content, persona, type } = event.payload
  return { type, payload: { persona, ...Option.getOrElse(decodeObject(content), () => ({ content })) } }
}

export const dispatchMessage = ({ context, deadline, event, hintOnly, id }: Dispatch): Outgoing => {
  const { payload, type } = unwrap(event)
  return {
    case: "dispatch",
    value: {
      dispatchId: id,
      hintOnly,
      deadlineMs: BigInt(Math.floor(deadline)),
      event: {
        id: event.id,
        type,
        aggregateId: event.correlation_id,
        version: event.version,
        schemaVersion: event.schema_version,
        timestampMs: BigInt(Date.parse(event.timestamp)),
        causationId: event.causation_id,
        correlationId: event.correlation_id,
        source: event.source,
        payload: fitted({ ...payload, ...context })
      }
    }
  }
}

export const answerOf = ({ error, events, incomplete }: HandlerResult): Answer => ({
  error,
  incomplete,
  events: events.map(({ correlationId, payload, type }) => ({ type, run: correlationId, payload: toText(payload) }))
})
