/** An external handler's process: the client, and where it finds the server. */
import { Effect, Exit, Schema, Scope } from "effect"
import { FetchHttpClient, HttpClient } from "effect/http"
import { join } from "node:path"
import { authorityOf, parseAddress, ServerInfo } from "../domain/api/server.ts"
import { ServerUnavailable } from "../domain/errors.ts"
import type { WorkflowFile } from "../domain/workflow/definition.ts"
import * as NodeEnvironment from "../layers/system/NodeEnvironment.ts"
import { healthOf } from "../layers/system/serverHealth.ts"
import { readUserFile } from "../layers/system/userFiles.ts"
import { type EffectClient, HandlerError, type HandlerOptions, makeClient } from "../programs/grpc/client/client.ts"
import { Environment } from "../services/system/Environment.ts"

const readAddress = (text: string): Effect.Effect<string, HandlerError> =>
  Effect.mapBoth(Effect.fromResult(parseAddress(text.replace(/^\s*http:\/\/|\/\s*$/g, ""))), {
    onSuccess: authorityOf,
    onFailure: () =>
      new HandlerError({ message: `"${text}" is not an address. Use HOST:PORT, such as 127.0.0.1:59077.` })
  })

const locate = Effect.fnUntraced(
  function* (given: Record<"address" | "token", string | undefined>) {
    const { home } = yield* Environment
    const read = (name: string): Effect.Effect<string, { readonly message: string }> =>
      Effect.flatMap(readUserFile(join(home, name)), (text) =>
        text === undefined ? Effect.fail(absent) : Effect.succeed(text)
      )
    // Not a `HandlerError`, at which the client would give up.
    const absent = new ServerUnavailable({
      message: `No server is running for ${home}. Start one with \`rick serve\`.`
    })
    const announced = Effect.gen(function* () {
      const info = yield* Schema.decodeEffect(Schema.fromJsonString(ServerInfo))(yield* read("server.json"))
      return (yield* healthOf(yield* HttpClient.HttpClient, info)) ? info.grpc : null
    })
    const address = given.address ?? (yield* announced)
    return address === null ? yield* absent : { address, token: given.token ?? (yield* read("token")) }
  },
  Effect.provide([NodeEnvironment.layer(import.meta.dirname), FetchHttpClient.layer])
)

/**
 * Registers a handler for as long as the scope lasts, and returns once Rick has acknowledged it. It waits for a server
 * that is not there, and reconnects to one that goes away. What its functions require becomes what it requires.
 */
export const connectScoped = <R = never>(
  options: HandlerOptions<R>
): Effect.Effect<EffectClient, HandlerError, R | Scope.Scope> =>
  Effect.gen(function* () {
    const address = options.address ? yield* readAddress(options.address) : undefined
    return yield* makeClient(options, locate({ address, token: options.token }))
  })

/** A registered handler. A request that is made while it is disconnected waits, and takes effect once. */
export interface Client extends Pick<EffectClient, "watch" | "unwatch"> {
  /** Starts or controls a run, and returns the run's id. */
  inject(type: string, payload?: object, run?: string): Promise<string>
  /** Stores a workflow, and returns the handlers in it that are not connected. */
  registerWorkflow(workflow: WorkflowFile): Promise<ReadonlyArray<string>>
  /** Ends the registration, and aborts the work in hand. */
  close(): Promise<void>
  /** Resolves after `close`. Rejects when the handler is displaced or refused, after which it does not reconnect. */
  readonly closed: Promise<void>
}

/** `connectScoped` for programs that use promises. The handler stays registered until `close`. */
export const connect = async (options: HandlerOptions): Promise<Client> => {
  const scope = Scope.makeUnsafe()
  let isClosing = false
  const release = Scope.close(scope, Exit.void)
  const client = await Effect.runPromise(
    connectScoped(options).pipe(
      Scope.provide(scope),
      Effect.onError(() => release)
    )
  )
  const closed = client.closed.pipe(
    Effect.catchIf(
      () => isClosing,
      () => Effect.void
    ),
    Effect.ensuring(release),
    Effect.runPromise
  )
  return {
    watch: client.watch,
    unwatch: client.unwatch,
    inject: (...event) => Effect.runPromise(client.inject(...event)),
    registerWorkflow: (workflow) => Effect.runPromise(client.registerWorkflow(workflow)),
    close: () => {
      isClosing = true
      return Effect.runPromise(release)
    },
    closed
  }
}
