/** An external handler's process: the client, and where it finds the server. */
import { Effect, Exit, Schema, Scope } from "effect"
import { join } from "node:path"
import { ServerInfo } from "../domain/api/server.ts"
import type { WorkflowFile } from "../domain/workflow/definition.ts"
import * as NodeEnvironment from "../layers/system/NodeEnvironment.ts"
import { readUserFile } from "../layers/system/userFiles.ts"
import { type EffectClient, HandlerError, type HandlerOptions, makeClient } from "../programs/grpc/client/client.ts"
import { Environment } from "../services/system/Environment.ts"

const locate = Effect.fnUntraced(
  function* (given: Pick<HandlerOptions, "address" | "token">) {
    const { home } = yield* Environment
    const read = (name: string): Effect.Effect<string, { readonly message: string }> =>
      Effect.flatMap(readUserFile(join(home, name)), (text) =>
        text === undefined ? Effect.fail(absent) : Effect.succeed(text)
      )
    const absent = new HandlerError({ message: `No server is running for ${home}. Start one with \`rick serve\`.` })
    const address =
      given.address ??
      (yield* Effect.flatMap(read("server.json"), Schema.decodeEffect(Schema.fromJsonString(ServerInfo)))).grpc
    return address === null ? yield* absent : { address, token: given.token ?? (yield* read("token")) }
  },
  Effect.provide(NodeEnvironment.layer(import.meta.dirname))
)

/**
 * Registers a handler for as long as the scope lasts, and returns once Rick has acknowledged it. It waits for a server
 * that is not there, and reconnects to one that goes away. What its functions require becomes what it requires.
 */
export const connectScoped = <R = never>(
  options: HandlerOptions<R>
): Effect.Effect<EffectClient, HandlerError, R | Scope.Scope> => makeClient(options, locate(options))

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
