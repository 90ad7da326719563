/** The user's server, reached as a script and a browser reach it. */
import { layerWebSocketConstructor } from "@effect/platform-node/NodeWS"
import { Effect, Schema, Stream } from "effect"
import { RpcClient, RpcSerialization } from "effect/rpc"
import { Socket } from "effect/socket"
import assert from "node:assert/strict"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { Session, SignInCode, SUBPROTOCOL, UI_PATHS, UiApi } from "../../src/domain/api/ui.ts"
import { millis } from "../suite.ts"
import type { User } from "../user/user.ts"

export interface Remote {
  /** Posts `body` if there is one. Fails unless the status is a success. */
  http(path: string, body?: object): Promise<unknown>
  /** A memory RPC, over the web UI's socket. A stream is read to its end, or for `elements`. */
  rpc(name: string, payload: object, elements?: number): Promise<unknown>
  /** The longest that `/healthz` took to answer while `action` ran, in ms. */
  worstStall(action: () => Promise<unknown>): Promise<number>
}

const decodeInfo = Schema.decodeSync(Schema.fromJsonString(Schema.Struct({ url: Schema.String })))

export const withRemote = async <A>({ home }: User, use: (remote: Remote) => Promise<A>): Promise<A> => {
  const { url } = decodeInfo(readFileSync(join(home, "state/server.json"), "utf8"))
  const headers = { authorization: `Bearer ${readFileSync(join(home, "state/token"), "utf8").trim()}` }
  const send = async (path: string, body?: object): Promise<Response> => {
    const response = await fetch(url + path, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) })
    if (!response.ok) assert.fail(`${path}: ${await response.text()}`)
    return response
  }
  const http: Remote["http"] = async (path, body) => (await send(path, body)).json()

  const worstStall: Remote["worstStall"] = async (action) => {
    const done = action().then(() => true)
    let worst = 0
    do worst = Math.max(worst, await millis(() => http("/healthz")))
    while (!(await Promise.race([done, setTimeout(5, false)])))
    return worst
  }

  const granted = await send(UI_PATHS.session, Schema.decodeUnknownSync(SignInCode)(await http(UI_PATHS.link, {})))
  const { key } = Schema.decodeUnknownSync(Session)(await granted.json())
  const [cookie = ""] = granted.headers.get("set-cookie")?.split(";") ?? []

  return Effect.gen(function* () {
    const socket = yield* Socket.makeWebSocket(url.replace("http", "ws") + UI_PATHS.socket, {
      protocols: [SUBPROTOCOL, key],
      headers: { cookie }
    })
    const protocol = yield* RpcClient.makeProtocolSocket().pipe(
      Effect.provideService(Socket.Socket, socket),
      Effect.provideService(RpcSerialization.RpcSerialization, RpcSerialization.json)
    )
    const client = yield* Effect.provideService(RpcClient.make(UiApi), RpcClient.Protocol, protocol)
    const rpc: Remote["rpc"] = (name, payload, elements = Infinity) => {
      const sent: Effect.Effect<unknown> | Stream.Stream<unknown> = Reflect.get(client, `memory.${name}`)(payload)
      return Effect.runPromise(Effect.isEffect(sent) ? sent : Stream.runDrain(Stream.take(sent, elements)))
    }
    return yield* Effect.promise(() => use({ http, rpc, worstStall }))
  }).pipe(Effect.provide(layerWebSocketConstructor), Effect.scoped, Effect.runPromise)
}
