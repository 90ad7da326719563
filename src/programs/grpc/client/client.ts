/** Keeps a handler registered: reconnects, watches again, and does work that is delivered twice only once. */
import { Code, ConnectError } from "@connectrpc/connect"
import { Cause, Deferred, Effect, Exit, Fiber, FiberMap, Predicate, Schema, type Scope } from "effect"
import { randomUUID } from "node:crypto"
import { clip } from "../../../domain/text.ts"
import type { WorkflowFile } from "../../../domain/workflow/definition.ts"
import type {
  DispatchMessage,
  DispatchRequest,
  InjectEventResult,
  RegisterWorkflowResult,
  WorkflowNotification
} from "../generated/rick/handler/v1/handler_pb.ts"
import { LARGEST_PAYLOAD, tidyId, toBytes, toText } from "../wire.ts"
import { backoff, callOnce, type Sent, type Target } from "./stream.ts"
import { type Dispatch, dispatchOf, type Hint, type Reply, replyOf, replyWith, type Result } from "./work.ts"

/** Rick refused the handler or one of its requests, or the handler has been closed or displaced. */
export class HandlerError extends Schema.TaggedError<HandlerError>()("HandlerError", { message: Schema.String }) {}

/** A value, a promise of one, or an Effect. */
type Eventually<A, R> = A | Promise<A> | Effect.Effect<A, unknown, R>

/** What a handler is called, when it runs, and what it does. */
export interface HandlerOptions<R = never> {
  readonly name: string
  /** The events that it runs on, in runs whose workflow does not name it. */
  readonly on?: ReadonlyArray<string>
  /** Steps that must have completed in the round. */
  readonly after?: ReadonlyArray<string>
  /** Steps that wait for it. */
  readonly before?: ReadonlyArray<string>
  /** Does the work. `signal` aborts at the deadline, and when the handler closes. */
  handle?(dispatch: Dispatch, signal: AbortSignal): Eventually<Result | void, R>
  /** Says what `handle` would do, before each piece of work. */
  hint?(dispatch: Dispatch, signal: AbortSignal): Eventually<Hint, R>
  /** Hears the end of each watched run. */
  onNotification?(notification: WorkflowNotification): Eventually<void, R>
  /** Hears why it is about to try again. By default that goes to stderr. */
  onRetry?(reason: string, delayMs: number): void
  /** `HOST:PORT`. By default, the one in `server.json` under `RICK_HOME`, read again at each try. */
  readonly address?: string
  /** By default, the one in `token` under `RICK_HOME`. */
  readonly token?: string
}

/** A registered handler. A request that is made while it is disconnected waits, and takes effect once. */
export interface EffectClient {
  /** Starts or controls a run, and returns the run's id. */
  inject(type: string, payload?: object, run?: string): Effect.Effect<string, HandlerError>
  /** Stores a workflow, and returns the handlers in it that are not connected. */
  registerWorkflow(workflow: WorkflowFile): Effect.Effect<ReadonlyArray<string>, HandlerError>
  /** Has `onNotification` hear the end of these runs, or with none, of all. */
  watch(...runs: ReadonlyArray<string>): void
  /** With no runs, ends every watch. */
  unwatch(...runs: ReadonlyArray<string>): void
  /** Fails when the handler is displaced or refused, after which it does not reconnect. */
  readonly closed: Effect.Effect<never, HandlerError>
}

const REMEMBERED_REPLIES = 256
const ERROR_BUDGET = 8000
const FINAL = new Set([Code.InvalidArgument, Code.Unauthenticated, Code.PermissionDenied])

const isEffect = <A, R>(value: Eventually<A, R>): value is Effect.Effect<A, unknown, R> => Effect.isEffect(value)

const eventually = <A, R>(act: (signal: AbortSignal) => Eventually<A, R>): Effect.Effect<A, unknown, R> =>
  Effect.flatMap(Effect.abortSignal, (signal) => {
    const value = act(signal)
    return isEffect(value) ? value : Effect.promise(() => Promise.resolve(value))
  }).pipe(Effect.scoped)

const messageOf = (cause: Cause.Cause<unknown>): string => {
  const error = Cause.squash(cause)
  const message = Predicate.hasProperty(error, "message") && Predicate.isString(error.message) && error.message
  return clip(message || String(error) || "The handler failed.", ERROR_BUDGET)
}

const perform = <R>(options: HandlerOptions<R>, request: DispatchRequest): Effect.Effect<Reply, never, R> =>
  Effect.gen(function* () {
    const dispatch = dispatchOf(request)
    if (request.hintOnly) {
      const payload = yield* eventually((signal) => options.hint?.(dispatch, signal))
      return replyWith(payload ? [{ type: "hint.emitted", payload }] : [])
    }
    if (options.handle === undefined)
      return { error: `The handler "${options.name}" does no work. Give it a \`handle\` function.` }
    return replyOf((yield* eventually((signal) => options.handle?.(dispatch, signal))) ?? {})
  }).pipe(
    Effect.timeout(request.deadlineMs === 0n ? Infinity : Number(request.deadlineMs) - Date.now()),
    Effect.catchCause((cause) => Effect.succeed({ error: messageOf(cause) }))
  )

/** Returns once the handler is registered. */
export const makeClient = Effect.fnUntraced(function* <R>(
  options: HandlerOptions<R>,
  target: Effect.Effect<Target, { readonly message: string }>
): Effect.fn.Return<EffectClient, HandlerError, R | Scope.Scope> {
  const { after = [], before = [], hint, name, on = [] } = options
  const { onRetry = (reason, ms) => console.error(`${name}: ${reason} Trying again in ${Math.round(ms / 1000)} s.`) } =
    options
  const registered = yield* Deferred.make<void>()
  const working = yield* FiberMap.make<string>()
  const replies = new Map<string, Reply>()
  const requests = new Map<string, { sent: Sent; answer(result: InjectEventResult | RegisterWorkflowResult): void }>()
  const watched = new Set<string>()
  let watchesAll = false
  let failures = 0
  /** Set while a stream is registered. */
  let send: ((message: Sent) => void) | undefined

  const reply = (dispatchId: string, value: Reply): void => send?.({ case: "result", value: { ...value, dispatchId } })
  const remember = (id: string, value: Reply): void => {
    replies.set(id, value)
    for (const oldest of replies.keys().take(Math.max(0, replies.size - REMEMBERED_REPLIES))) replies.delete(oldest)
    reply(id, value)
  }

  const receive = Effect.fnUntraced(function* (message: DispatchMessage["msg"], answer: (message: Sent) => void) {
    switch (message.case) {
      case "ack":
        send = answer
        failures = 0
        if (watchesAll) send({ case: "watch", value: {} })
        if (watched.size > 0) send({ case: "watch", value: { correlationIds: [...watched] } })
        for (const { sent } of requests.values()) send(sent)
        return yield* Effect.asVoid(Deferred.succeed(registered, undefined))
      case "dispatch": {
        const id = message.value.dispatchId
        const known = replies.get(id)
        if (known) return reply(id, known)
        const work = Effect.map(perform(options, message.value), (value) => remember(id, value))
        return yield* Effect.asVoid(FiberMap.run(working, id, work, { onlyIfMissing: true }))
      }
      case "notification": {
        watched.delete(message.value.correlationId)
        const heard = Effect.catchCause(
          eventually(() => options.onNotification?.(message.value)),
          Effect.logError
        )
        return yield* Effect.asVoid(FiberMap.run(working, randomUUID(), heard))
      }
      case "injectResult":
      case "workflowResult":
        return requests.get(message.value.requestId)?.answer(message.value)
      case "displaced":
        return yield* new HandlerError({ message: `Another handler has registered as "${name}". Run only one.` })
    }
  })

  const registration: Sent = {
    case: "registration",
    value: {
      name,
      eventTypes: [...on],
      afterPersonas: [...after],
      beforeHookTargets: [...before],
      supportsHints: hint !== undefined
    }
  }
  const connection = yield* Effect.gen(function* () {
    const { message } = yield* Effect.flatMap(target, (found) => callOnce(found, registration, receive)).pipe(
      Effect.as({ message: "Rick closed the stream." }),
      Effect.catch((error) => {
        if (error instanceof ConnectError && FINAL.has(error.code))
          return new HandlerError({ message: error.rawMessage })
        return error instanceof HandlerError ? error : Effect.succeed(error)
      }),
      Effect.ensuring(Effect.sync(() => (send = undefined)))
    )
    const delay = yield* backoff(++failures)
    onRetry(message, delay)
    yield* Effect.sleep(delay)
  }).pipe(Effect.forever, Effect.forkScoped)

  const closed = Effect.flatMap(Fiber.await(connection), (exit) =>
    Exit.hasInterrupts(exit) ? new HandlerError({ message: "The handler is closed. Connect again." }) : exit
  )

  const request = (
    make: (requestId: string) => Sent
  ): Effect.Effect<InjectEventResult | RegisterWorkflowResult, HandlerError> =>
    Effect.suspend(() => {
      const id = randomUUID()
      const sent = make(id)
      return Effect.callback<InjectEventResult | RegisterWorkflowResult, HandlerError>((resume) => {
        const answer = (result: InjectEventResult | RegisterWorkflowResult): void =>
          resume(result.success ? Effect.succeed(result) : new HandlerError({ message: result.error }))
        requests.set(id, { sent, answer })
        send?.(sent)
      }).pipe(Effect.raceFirst(closed), Effect.ensuring(Effect.sync(() => requests.delete(id))))
    })

  /** An oversized request would end each stream that it was sent on. */
  const within = (value: object): Effect.Effect<Uint8Array, HandlerError> =>
    Effect.filterOrFail(
      Effect.sync(() => toBytes(value)),
      ({ length }) => length <= LARGEST_PAYLOAD,
      () => new HandlerError({ message: `The request is larger than ${LARGEST_PAYLOAD} bytes. Send less.` })
    )

  yield* Effect.raceFirst(Deferred.await(registered), closed)
  return {
    closed,
    inject: Effect.fnUntraced(function* (type: string, value: object = {}, correlationId = "") {
      const event = { type, correlationId, payload: yield* within(value) }
      const result = yield* request((id) => ({ case: "inject", value: { requestId: id, event: { ...event, id } } }))
      return "correlationId" in result ? result.correlationId : correlationId
    }),
    registerWorkflow: Effect.fnUntraced(function* (workflow: WorkflowFile) {
      const definition = toText(yield* within(workflow))
      const result = yield* request((requestId) => ({ case: "registerWorkflow", value: { requestId, definition } }))
      return "missingHandlers" in result ? result.missingHandlers : []
    }),
    watch: (...runs) => {
      watchesAll ||= runs.length === 0
      for (const run of runs) watched.add(tidyId(run))
      send?.({ case: "watch", value: { correlationIds: [...runs] } })
    },
    unwatch: (...runs) => {
      watchesAll &&= runs.length > 0
      for (const run of runs.length > 0 ? runs : [...watched]) watched.delete(tidyId(run))
      send?.({ case: "unwatch", value: { correlationIds: [...runs] } })
    }
  }
})
