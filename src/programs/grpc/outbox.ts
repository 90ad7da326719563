/** What a stream has yet to send. Each message is made only when the reader is ready for it, so a backlog is small. */
import { Code, ConnectError } from "@connectrpc/connect"
import { Cause, Effect, Latch, Queue, Stream } from "effect"
import { LIMITS } from "../../domain/limits.ts"
import type { Outgoing } from "./wire.ts"

type Pending = Effect.Effect<Outgoing, { readonly message: string }>

export interface Outbox {
  /** Never waits. A reader that falls behind by the limit gets those messages, and then an error. */
  send(message: Pending): void
  /** Ends the stream after what it holds. Only the first call counts. */
  close(error?: ConnectError): void
  readonly closed: Effect.Effect<void>
  readonly messages: AsyncIterable<{ readonly msg: Outgoing }>
}

export const makeOutbox = (): Outbox => {
  const queue = Effect.runSync(Queue.dropping<Pending, ConnectError | Cause.Done>(LIMITS.backlog.most))
  const closed = Latch.makeUnsafe()
  const close = (error?: ConnectError): void => {
    if (error) Queue.failCauseUnsafe(queue, Cause.fail(error))
    else Queue.endUnsafe(queue)
    closed.openUnsafe()
  }
  const made = (pending: Pending): Effect.Effect<{ msg: Outgoing }, ConnectError> =>
    Effect.mapBoth(pending, {
      onSuccess: (msg) => ({ msg }),
      onFailure: ({ message }) => new ConnectError(message, Code.Unavailable)
    })
  return {
    send: (message) => {
      if (Queue.offerUnsafe(queue, message)) return
      const why = `The stream was ${LIMITS.backlog.most} messages behind, and later ones were not sent. ${LIMITS.backlog.advice}`
      close(new ConnectError(why, Code.ResourceExhausted))
    },
    close,
    closed: closed.await,
    messages: Stream.toAsyncIterable(Stream.fromEffectRepeat(Effect.flatMap(Queue.take(queue), made)))
  }
}
