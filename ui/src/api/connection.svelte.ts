/** The page's one WebSocket, and how it stands. Screens use `client.svelte.ts`. */
import { Deferred, Effect, Schedule } from "effect"
import { RpcClient, type RpcClientError, RpcSerialization } from "effect/rpc"
import type { RpcGroup } from "effect/rpc"
import { Socket } from "effect/socket"
import { type Opener, SUBPROTOCOL, UI_PATHS, UiApi } from "../../../src/domain/api/ui.ts"
import { isAccepted, redeem, SESSION_ITEM, storedSession, takeCode } from "./session.ts"

export type Client = RpcClient.RpcClient<RpcGroup.Rpcs<typeof UiApi>, RpcClientError.RpcClientError>

const LONGEST_PAUSE = 3000

class Connection {
  state = $state<"connecting" | "open" | "lost" | "signed out">("connecting")
  /** A new one for each socket, and none in between. */
  client = $state.raw<Client>()
  /** The directory, PATH and git identity of the shell that ran `rick ui`. */
  opener = $state.raw<Opener>({})
  isLinkSpent = $state(false)
}

export const connection = new Connection()

/** Ends when the socket closes. */
const stayOpen = Effect.fnUntraced(function* (key: string) {
  const closed = yield* Deferred.make<void>()
  const opened = yield* Deferred.make<void>()
  const socket = yield* Socket.makeWebSocket(`ws://${location.host}${UI_PATHS.socket}`, {
    protocols: [SUBPROTOCOL, key]
  })
  const protocol = yield* RpcClient.makeProtocolSocket({
    retryPolicy: Schedule.recurs(0),
    pingTimeout: "30 seconds"
  }).pipe(
    Effect.provideService(Socket.Socket, socket),
    Effect.provideService(RpcSerialization.RpcSerialization, RpcSerialization.json),
    Effect.provideService(RpcClient.ConnectionHooks, {
      onConnect: Effect.asVoid(Deferred.succeed(opened, undefined)),
      onDisconnect: Effect.asVoid(Deferred.succeed(closed, undefined))
    })
  )
  const client = yield* Effect.provideService(
    RpcClient.make(UiApi, { disableTracing: true }),
    RpcClient.Protocol,
    protocol
  )
  const announce = Effect.sync(() => {
    connection.client = client
    connection.state = "open"
  })
  yield* Effect.forkScoped(Effect.andThen(Deferred.await(opened), announce))
  yield* Deferred.await(closed)
  connection.client = undefined
}, Effect.scoped)

/** Waits until another tab signs in, or a link is pasted into this one. */
const untilInvited = (): Promise<void> =>
  new Promise((resolve) => {
    addEventListener("storage", ({ key }) => key === SESSION_ITEM && resolve())
    addEventListener("hashchange", () => resolve(), { once: true })
  })

const attempt = async (): Promise<void> => {
  const code = takeCode()
  if (code !== undefined) connection.isLinkSpent = !(await redeem(code))
  const session = storedSession()
  if (session === undefined || !(await isAccepted(session))) {
    connection.state = "signed out"
    await untilInvited()
    return attempt()
  }
  connection.opener = session.opener
  await Effect.runPromise(Effect.provide(stayOpen(session.key), Socket.layerWebSocketConstructorGlobal))
}

/** Keeps the page connected for as long as it is open. */
export const connect = async (): Promise<never> => {
  // A link pasted into a tab that is signed in only changes its fragment.
  addEventListener("hashchange", () => {
    if (connection.state !== "signed out" && location.hash.startsWith("#code=")) location.reload()
  })
  for (let pause = 250; ; pause = Math.min(pause * 2, LONGEST_PAUSE)) {
    // Whatever went wrong, the page says that it is disconnected and tries again.
    await attempt().catch(() => undefined)
    if (connection.state === "open") pause = 250
    connection.state = "lost"
    await new Promise((resolve) => setTimeout(resolve, pause))
  }
}
