/** One handler's stream, from its registration to its end. Whatever goes wrong here ends this stream alone. */
import { Code, ConnectError } from "@connectrpc/connect"
import { Cause, Effect, Schema, Scope } from "effect"
import { Registration, STOPS } from "../../domain/external/registration.ts"
import type { RunEvent } from "../../domain/run/events.ts"
import type { StartRequest } from "../../domain/run/plan.ts"
import type { Catalog } from "../../services/run/Catalog.ts"
import type { EventBus } from "../../services/run/EventBus.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { type Connection, ExternalHandlers } from "../../services/run/ExternalHandlers.ts"
import { Handlers } from "../../services/run/Handlers.ts"
import { Workflows } from "../../services/run/Workflows.ts"
import type { Api } from "../../services/system/Api.ts"
import type { HandlerMessage, HandlerRegistration } from "./generated/rick/handler/v1/handler_pb.ts"
import { inject } from "./inject.ts"
import type { Outbox } from "./outbox.ts"
import { registerWorkflow } from "./registerWorkflow.ts"
import { makeWatches } from "./watches.ts"
import { answerOf, dispatchMessage, type Outgoing } from "./wire.ts"

export type GrpcServices = Api | Catalog | EventBus | EventStore | ExternalHandlers | Handlers | Workflows

export interface GrpcOptions {
  readonly token: string
  readonly hostNames: ReadonlyArray<string>
  /** Stands in for the caller of an injected request, which carries no directory or PATH of its own. */
  readonly caller: Partial<StartRequest>
}

export type Listener = (event: RunEvent) => void

const invalid = (message: string): ConnectError => new ConnectError(message, Code.InvalidArgument)

const withCode =
  (code: Code) =>
  (error: { readonly message: string }): ConnectError =>
    new ConnectError(error.message, code)

/** Connect reports bytes that are no message as an internal error, though the fault is the sender's. */
const unreadable = (cause: unknown): ConnectError => {
  const error = ConnectError.from(cause)
  return error.code === Code.Internal || error.code === Code.Unknown
    ? invalid(`That is not a HandlerMessage (${error.rawMessage}). Encode it from handler.proto.`)
    : error
}

const registrationOf = Effect.fnUntraced(function* (asked: HandlerRegistration) {
  const registration = yield* Effect.mapError(
    Schema.decodeEffect(Registration)({
      name: asked.name,
      events: asked.eventTypes,
      after: asked.afterPersonas,
      before: asked.beforeHookTargets,
      hints: asked.supportsHints
    }),
    ({ message }) => invalid(`The registration is refused: ${message}. Mend it, and connect again.`)
  )
  return (yield* Handlers).has(registration.name)
    ? yield* Effect.fail(invalid(`"${registration.name}" is a built-in handler. Choose another name.`))
    : registration
})

const connect = Effect.fnUntraced(function* (registration: Registration, outbox: Outbox) {
  const { name } = registration
  const say = (message: Outgoing): void => outbox.send(Effect.succeed(message))
  // The acknowledgement comes first, so work that is waiting is held back until it has gone.
  let held: Array<() => void> | undefined = []
  const inTurn = (act: () => void): void => void (held ? held.push(act) : act())
  const connection: Connection = {
    registration,
    send: (dispatch) => inTurn(() => outbox.send(Effect.sync(() => dispatchMessage(dispatch)))),
    displace: () =>
      inTurn(() => {
        say({ case: "displaced", value: { handler: name, reason: "Another stream has registered this name." } })
        outbox.close()
      })
  }
  yield* Effect.mapError((yield* ExternalHandlers).connect(connection), withCode(Code.ResourceExhausted))

  // An empty transaction stores the registration in a live run, so that what is acknowledged survives a crash.
  const workflows = yield* Workflows
  yield* Effect.flatMap((yield* EventStore).liveRuns, (ids) =>
    Effect.forEach(ids, (id) => workflows.transact(id, { source: "system", commands: [] }), { concurrency: 64 })
  ).pipe(Effect.mapError(withCode(Code.Unavailable)))
  say({ case: "ack", value: { name, status: "ok" } })
  const waiting = held
  held = undefined
  for (const act of waiting) act()
  return connection
})

const replyTo = <A, R>(
  requestId: string,
  effect: Effect.Effect<A, { readonly message: string }, R>
): Effect.Effect<{ requestId: string; success: boolean; error?: string }, never, R> =>
  Effect.match(effect, {
    onSuccess: (fields) => ({ requestId, success: true, ...fields }),
    onFailure: ({ message }) => ({ requestId, success: false, error: message })
  })

const converse = Effect.fnUntraced(function* (
  requests: AsyncIterable<HandlerMessage>,
  outbox: Outbox,
  listeners: Set<Listener>,
  { caller }: GrpcOptions
) {
  const externals = yield* ExternalHandlers
  const scope = yield* Effect.scope
  const watches = yield* makeWatches(outbox)
  const say = (message: Outgoing): void => outbox.send(Effect.succeed(message))
  let connection: Connection | undefined

  const hear: Listener = (event) => {
    watches.hear(event)
    if (STOPS.has(event.type) && connection?.registration.events.includes(event.type))
      connection.send({ id: event.id, hintOnly: false, deadline: 0, event, context: {} })
  }
  yield* Effect.acquireRelease(
    Effect.sync(() => listeners.add(hear)),
    () => Effect.sync(() => listeners.delete(hear))
  )

  const handle = Effect.fnUntraced(function* ({ msg }: HandlerMessage) {
    if (connection === undefined) {
      if (msg.case !== "registration") return yield* Effect.fail(invalid("Send a registration first."))
      connection = yield* Scope.provide(connect(yield* registrationOf(msg.value), outbox), scope)
      return
    }
    switch (msg.case) {
      case "heartbeat":
        return
      case "result":
        return externals.answer(connection, msg.value.dispatchId, answerOf(msg.value))
      case "watch":
        return yield* Effect.mapError(
          watches.watch(msg.value.correlationIds),
          ({ _tag, message }) =>
            new ConnectError(message, _tag === "Refused" ? Code.ResourceExhausted : Code.Unavailable)
        )
      case "unwatch":
        return watches.unwatch(msg.value.correlationIds)
      case "inject": {
        const injected = inject(msg.value.event, caller, connection.registration.name)
        return say({ case: "injectResult", value: yield* replyTo(msg.value.requestId, injected) })
      }
      case "registerWorkflow":
        return say({ case: "workflowResult", value: yield* replyTo(msg.value.requestId, registerWorkflow(msg.value)) })
      case "registration":
        return yield* Effect.fail(invalid("A stream registers once. Open another stream for another handler."))
      case undefined:
        return yield* Effect.fail(invalid("The message is empty, or of an unknown kind. Set one field of `msg`."))
    }
  })

  // Not `Stream.fromAsyncIterable`, whose clean-up would wait for the handler's next message.
  const iterator = requests[Symbol.asyncIterator]()
  while (true) {
    const next = yield* Effect.tryPromise({ try: () => iterator.next(), catch: unreadable })
    if (next.done) return
    yield* handle(next.value)
  }
}, Effect.scoped)

export const session = (
  requests: AsyncIterable<HandlerMessage>,
  outbox: Outbox,
  listeners: Set<Listener>,
  options: GrpcOptions
): Effect.Effect<void, never, GrpcServices> =>
  Effect.raceFirst(converse(requests, outbox, listeners, options), outbox.closed).pipe(
    Effect.match({ onSuccess: () => outbox.close(), onFailure: (error) => outbox.close(error) }),
    Effect.catchDefect((defect) => {
      outbox.close(new ConnectError("Unexpected error. See the server's log.", Code.Internal))
      return Effect.logError(Cause.die(defect))
    })
  )
