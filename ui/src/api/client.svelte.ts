/**
 * How screens talk to the server. Every RPC of `UiApi` is on the client, typed; memory's are named `memory.search` and so on.
 *
 *   const found = query((api) => api["memory.search"]({ project, query: text, limit: 20 }))   // found.value, .error
 *   const live = follow((api) => api.feed({ filter, cursor }), (page) => { cursor = page.cursor; … })
 *   const forget = action((api, id: string) => api["memory.forget"]({ project, ids: [id] }))  // await forget.run(id)
 *
 * Call these three while a component is being set up. `query` and `follow` start again after a reconnect and whenever
 * state that their first function reads changes, so keep a cursor in a plain variable: it is read afresh each time.
 */
import { Cause, Effect, Exit, Predicate, Stream } from "effect"
import { type Client, connection } from "./connection.svelte.ts"

interface Failure {
  readonly _tag: string
  readonly message: string
}

const DISCONNECTED = "Rick's server cannot be reached. Run `rick ui` to start it, then try again."

const isDisconnection = (cause: Cause.Cause<Failure>): boolean =>
  Cause.hasInterrupts(cause) || Predicate.isTagged(Cause.squash(cause), "RpcClientError")

const explain = (cause: Cause.Cause<Failure>): string => {
  if (isDisconnection(cause)) return DISCONNECTED
  const error = Cause.squash(cause)
  return Cause.hasFails(cause) && error instanceof Error
    ? error.message
    : `Rick hit an unexpected error (${String(error)}). Reload the page.`
}

export interface Query<A> {
  /** The latest answer, which stays while the next is on its way. */
  readonly value: A | undefined
  readonly error: string | undefined
  readonly loading: boolean
  reload(): void
}

/** Streams into `onItem`. Give undefined for nothing to follow. `value` is the latest item. */
export const follow = <A>(
  open: (api: Client) => Stream.Stream<A, Failure> | undefined,
  onItem?: (item: A) => void
): Query<A> => {
  let value = $state.raw<A>()
  let error = $state<string>()
  let loading = $state(true)
  let reloads = $state(0)

  $effect(() => {
    void reloads
    if (connection.client === undefined) return
    const stream = open(connection.client)
    error = undefined
    loading = stream !== undefined
    if (stream === undefined) return void (value = undefined)
    const receive = (item: A): void => {
      value = item
      loading = false
      onItem?.(item)
    }
    // It yields first, so that what `onItem` reads is never taken for a dependency of this effect.
    const reading = Effect.andThen(
      Effect.yieldNow,
      Stream.runForEach(stream, (item) => Effect.sync(() => receive(item)))
    )
    const stop = Effect.runCallback(reading, {
      onExit: (exit) => {
        if (Exit.isFailure(exit) && isDisconnection(exit.cause)) return
        loading = false
        if (Exit.isFailure(exit)) error = explain(exit.cause)
      }
    })
    return () => stop()
  })

  return {
    get value() {
      return value
    },
    get error() {
      return error
    },
    get loading() {
      return loading
    },
    reload: () => void reloads++
  }
}

/** Reads something. Give undefined for nothing to read. */
export const query = <A>(ask: (api: Client) => Effect.Effect<A, Failure> | undefined): Query<A> =>
  follow((api) => {
    const asked = ask(api)
    return asked && Stream.fromEffect(asked)
  })

export interface Action<Args extends ReadonlyArray<unknown>, A> {
  readonly busy: boolean
  error: string | undefined
  /** Undefined if it failed, and then `error` says why. */
  run(...args: Args): Promise<{ readonly value: A } | undefined>
}

/** Does something once each time that it is asked to. It is never repeated by itself. */
export const action = <Args extends ReadonlyArray<unknown>, A>(
  send: (api: Client, ...args: Args) => Effect.Effect<A, Failure>
): Action<Args, A> => {
  const self: Action<Args, A> & { busy: boolean } = $state({
    busy: false,
    error: undefined,
    run: async (...args: Args) => {
      const { client } = connection
      self.error = client === undefined ? DISCONNECTED : undefined
      if (client === undefined) return undefined
      self.busy = true
      const exit = await Effect.runPromiseExit(Effect.suspend(() => send(client, ...args)))
      self.busy = false
      if (Exit.isSuccess(exit)) return { value: exit.value }
      self.error = explain(exit.cause)
      return undefined
    }
  })
  return self
}
