/** One `HandleStream` call on a connection of its own, and the pauses between such calls. */
import type { MessageInitShape } from "@bufbuild/protobuf"
import { ConnectError, createClient } from "@connectrpc/connect"
import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node"
import { type Cause, Effect, Queue, Random, Stream } from "effect"
import {
  type DispatchMessage,
  type HandlerMessageSchema,
  PersonaService
} from "../generated/rick/handler/v1/handler_pb.ts"

export type Sent = NonNullable<MessageInitShape<typeof HandlerMessageSchema>["msg"]>

export interface Target {
  readonly address: string
  readonly token: string
}

const [SHORTEST_MS, LONGEST_MS] = [1000, 30_000]
const PING_INTERVAL_MS = 30_000

/** The pause in milliseconds after `failures` failures in a row. The jitter keeps handlers from all returning at once. */
export const backoff = (failures: number): Effect.Effect<number> => {
  const most = Math.min(SHORTEST_MS * 2 ** failures, LONGEST_MS)
  return Random.nextBetween(most / 2, most)
}

/** Sends `first`, and hands on each message with a way to answer, until the stream ends. */
export const callOnce = Effect.fnUntraced(function* <E, R>(
  { address, token }: Target,
  first: Sent,
  receive: (message: DispatchMessage["msg"], send: (message: Sent) => void) => Effect.Effect<void, E, R>
) {
  const outgoing = yield* Queue.unbounded<{ msg: Sent }, Cause.Done>()
  const send = (msg: Sent): void => void Queue.offerUnsafe(outgoing, { msg })
  const baseUrl = `http://${address}`
  const sessionManager = new Http2SessionManager(baseUrl, { pingIntervalMs: PING_INTERVAL_MS })
  yield* Effect.addFinalizer(() => Effect.map(Queue.end(outgoing), () => sessionManager.abort()))

  send(first)
  const incoming = createClient(PersonaService, createGrpcTransport({ baseUrl, sessionManager }))
    .handleStream(Stream.toAsyncIterable(Stream.fromQueue(outgoing)), {
      headers: { authorization: `Bearer ${token.trim()}` },
      signal: yield* Effect.abortSignal
    })
    [Symbol.asyncIterator]()
  while (true) {
    const next = yield* Effect.tryPromise({ try: () => incoming.next(), catch: (cause) => ConnectError.from(cause) })
    if (next.done) return
    yield* receive(next.value.msg, send)
  }
}, Effect.scoped)
