/** A server that can be stopped and started again, and the ways in to it that need no process. */
import { WebSocket } from "@effect/platform-node/NodeWS"
import assert from "node:assert/strict"
import { once } from "node:events"
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { type Client, connect } from "../../src/app/handler.ts"
import type { ServerInfo } from "../../src/domain/api/server.ts"
import { KEY_HEADER, SUBPROTOCOL, UI_PATHS } from "../../src/domain/api/ui.ts"
import type { HandlerOptions } from "../../src/programs/grpc/client/client.ts"
import type { User } from "../user/user.ts"

export interface Connection {
  readonly info: ServerInfo
  readonly token: string
  /** The headers of a browser that has signed in. */
  readonly session: Readonly<Record<string, string>>
  /** With the token, and as a POST if there is a body. Fails unless it succeeds. */
  http(path: string, body?: object, headers?: Readonly<Record<string, string>>): Promise<Response>
  /** Another socket for the same browser. */
  openSocket(): Promise<WebSocket>
  /** Over the web UI's socket, which carries them all. A stream is left after its first elements, and gives the last of them. */
  rpc<A = unknown>(tag: string, payload: object): Promise<A>
}

export const requestFor = (tag: string, payload: object, id = "1"): object => ({
  _tag: "Request",
  id,
  tag,
  payload,
  headers: []
})

const connectTo = async (user: User): Promise<Connection> => {
  const read = (name: string): string => readFileSync(join(user.home, "state", name), "utf8").trim()
  const info: ServerInfo = JSON.parse(read("server.json"))
  const token = read("token")
  const http: Connection["http"] = async (path, body, headers) => {
    const response = await fetch(info.url + path, {
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json", ...headers },
      ...(body && { method: "POST", body: `${JSON.stringify(body)}\n` })
    })
    const text = await response.clone().text()
    assert.ok(response.ok, `${path}: ${text}`)
    return response
  }

  const signedIn = await http(UI_PATHS.session, await (await http(UI_PATHS.link, {})).json())
  const { key } = await signedIn.json()
  const session = { [KEY_HEADER]: key, cookie: signedIn.headers.getSetCookie()[0]?.split(";")[0] ?? "" }
  const openSocket: Connection["openSocket"] = async () => {
    const opened = new WebSocket(info.url + UI_PATHS.socket, [SUBPROTOCOL, key], { headers: session })
    await once(opened, "open")
    return opened
  }

  const socket = await openSocket()
  let sent = 0
  const rpc: Connection["rpc"] = (tag, payload) =>
    new Promise((resolve, reject) => {
      const id = `${++sent}`
      socket.on("message", function hear(data) {
        const { _tag, exit, requestId, values } = JSON.parse(data.toString())
        if (requestId !== undefined && `${requestId}` !== id) return
        socket.off("message", hear)
        if (_tag === "Chunk") socket.send(JSON.stringify({ _tag: "Interrupt", requestId }))
        if (_tag === "Chunk") resolve(values.at(-1))
        else if (exit?._tag === "Success") resolve(exit.value)
        else reject(new Error(`${tag}: ${data.toString()}`))
      })
      socket.send(JSON.stringify(requestFor(tag, payload, id)))
    })
  return { info, token, session, http, openSocket, rpc }
}

export interface Server {
  /** To the process that is running now. */
  connection: Connection
  stop(): Promise<void>
  /** Returns when it has announced its address, which it does last. */
  start(): Promise<void>
  /** Starts it if it has stopped, and connects to it if it is new. */
  revive(): Promise<void>
  restart(meanwhile?: () => Promise<unknown>): Promise<void>
  /** In MB. */
  rss(): Promise<number>
}

/** The external handler `remote`, which answers at once. */
export const connectHandler = (
  { connection: { info, token } }: Server,
  onNotification?: HandlerOptions["onNotification"]
): Promise<Client> =>
  connect({ name: "remote", address: `${info.grpc}`, token, handle: () => ({ output: "Done" }), onNotification })

/** Takes over the user's server, and stops whichever is running at the end. */
export const withServer = async <A>(user: User, use: (server: Server) => Promise<A>): Promise<A> => {
  let exited: Promise<unknown> = Promise.resolve()
  let isConnected = true
  const isUp = (): boolean => existsSync(join(user.home, "state/server.json"))
  const server: Server = {
    connection: await connectTo(user),
    stop: async () => {
      isConnected = false
      await user.rick(["stop"])
      await exited
    },
    start: async () => {
      const serving = user.rick(["serve", "--addr", "127.0.0.1:0"])
      exited = Promise.allSettled([serving])
      while (!isUp()) await Promise.race([serving, sleep(2)])
    },
    revive: async () => {
      if (!isUp()) await server.start()
      if (!isConnected) server.connection = await connectTo(user)
      isConnected = true
    },
    restart: (meanwhile) => server.stop().then(meanwhile).then(server.revive),
    rss: async () => Number(await user.exec("ps", ["-o", "rss=", "-p", `${server.connection.info.pid}`])) / 1024
  }
  try {
    return await use(server)
  } finally {
    await server.stop()
  }
}
