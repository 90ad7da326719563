// Loopback by default, and a token, Host and Origin checked on every port, route and method.
import { execFileSync } from "node:child_process"
import { once } from "node:events"
import { readdirSync, readFileSync } from "node:fs"
import { request } from "node:http"
import { connect } from "node:http2"
import { join } from "node:path"
import { expect, it } from "vitest"
import { KEY_HEADER, SUBPROTOCOL, UI_PATHS } from "../../src/domain/api/ui.ts"
import { ServerReflection } from "../../src/programs/grpc/generated/grpc/reflection/v1/reflection_pb.ts"
import { PersonaService } from "../../src/programs/grpc/generated/rick/handler/v1/handler_pb.ts"
import { packageDir } from "../support/scratch.ts"
import { newUser } from "../support/user.ts"
import { query, usePostgres } from "./support/postgres.ts"
import { program } from "./support/programs.ts"
import { serve } from "./support/serving.ts"

const newDatabase = usePostgres()

const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
const HTTP = join(packageDir, "src/programs/http")

/** Every path that the routes' source spells out, so that a new one is tried without being listed here. */
const PATHS = [
  ...new Set([
    ...readdirSync(HTTP).flatMap((file) => readFileSync(join(HTTP, file), "utf8").match(/(?<=")\/[\w/.]*(?=")/g) ?? []),
    ...Object.values(UI_PATHS),
    ...["/metrics", "/runs", "/nothing", "/assets/../../package.json"]
  ])
]

/** All that may be had without the token: liveness, the UI's files, and whether a browser is signed in. */
const isOpen = (method, path) =>
  path === "/healthz" ||
  (["GET", "HEAD"].includes(method) && ["/", "/runs", "/index.html", UI_PATHS.session].includes(path))

const CALLS = [PersonaService, ServerReflection]
  .flatMap(({ methods, typeName }) => methods.map(({ name }) => `/${typeName}/${name}`))
  .flatMap((path) => [...new Set([path, path.replace("reflection.v1.", "reflection.v1alpha.")])])

const listenersOf = (pid) =>
  execFileSync(program("ss"), ["-Hlntup"], { encoding: "utf8" })
    .split("\n")
    .filter((line) => line.includes(`pid=${pid},`))
    .map((line) => line.split(/\s+/)[4])

const send = (address, method, path, headers, body) =>
  new Promise((resolve, reject) =>
    request(`http://${address}`, { agent: false, method, path, headers }, async (response) =>
      resolve({ status: response.statusCode, headers: response.headers, text: (await response.toArray()).join("") })
    )
      .on("upgrade", (_, socket) => resolve({ status: 101, socket: socket.destroy() }))
      .on("error", reject)
      .end(body)
  )

const grpcStatus = async (address, path, { host = address, ...headers }) => {
  const session = connect(`http://${address}`)
  const head = { ":method": "POST", ":path": path, ":authority": host, "content-type": "application/grpc" }
  const stream = session.request({ ...head, ...headers })
  let status
  for (const part of ["response", "trailers"]) stream.on(part, (fields) => (status ??= fields["grpc-status"]))
  await once(stream.end().resume(), "close")
  session.close()
  return Number(status)
}

const withoutToken = (token) => [{}, { authorization: "Bearer wrong" }, { authorization: `Bearer ${token.slice(1)}` }]
const FOREIGN = [
  ...["other.example", "localhost.other.example"].map((host) => ({ host })),
  ...["http://other.example", "http://127.0.0.1:1", "null"].map((origin) => ({ origin }))
]

it("starts on demand on loopback alone", async () => {
  const user = newUser()
  await user.rick(["status"])
  const { grpc, pid, url } = user.server()
  expect(listenersOf(pid).toSorted()).toEqual([new URL(url).host, grpc].toSorted())
  expect(`${url} ${grpc}`).toMatch(/^http:\/\/127\.0\.0\.1:\d+ 127\.0\.0\.1:\d+$/)
})

it("refuses a missing or wrong token, another Host and another Origin on each of a node's three ports", async () => {
  const user = newUser()
  const database = newDatabase()
  const { grpc, pid, url } = await serve(user, ["--db", database])
  const { host: http } = new URL(url)
  const token = user.token()
  const authorization = `Bearer ${token}`
  const listeners = listenersOf(pid)
  expect(listeners).toEqual(Array(3).fill(expect.stringMatching(/^127\.0\.0\.1:/)))
  const expectStatus = async (status, ...sent) => {
    const answer = await send(...sent)
    expect.soft(answer.status, JSON.stringify(sent)).toBe(status)
    expect.soft(answer.headers ?? {}).not.toHaveProperty("access-control-allow-origin")
  }

  expect(PATHS).toEqual(expect.arrayContaining(["/rpc", "/mcp", "/api/record", "/healthz"]))
  for (const path of PATHS)
    for (const method of METHODS) {
      for (const headers of withoutToken(token))
        await expectStatus(isOpen(method, path) ? 200 : 401, http, method, `${path}?token=${token}`, headers)
      for (const headers of FOREIGN) await expectStatus(403, http, method, path, { authorization, ...headers })
    }

  const link = await send(http, "POST", UI_PATHS.link, { authorization }, "{}")
  const granted = await send(http, "POST", UI_PATHS.session, {}, link.text)
  const { key } = JSON.parse(granted.text)
  const [cookie] = granted.headers["set-cookie"][0].split(";")
  const socket = {
    ...{ connection: "upgrade", upgrade: "websocket", "sec-websocket-version": "13" },
    ...{ "sec-websocket-key": Buffer.alloc(16).toString("base64"), "sec-websocket-protocol": `${SUBPROTOCOL}, ${key}` },
    ...{ cookie, origin: url }
  }
  await expectStatus(101, http, "GET", UI_PATHS.socket, socket)
  for (const headers of [{ cookie: "" }, { "sec-websocket-protocol": `${SUBPROTOCOL}, wrong` }])
    await expectStatus(401, http, "GET", UI_PATHS.socket, { ...socket, ...headers })
  for (const headers of FOREIGN) await expectStatus(403, http, "GET", UI_PATHS.socket, { ...socket, ...headers })
  // A browser's session opens the socket, and nothing else.
  for (const path of ["/rpc", "/mcp", UI_PATHS.link])
    await expectStatus(401, http, "POST", path, { ...socket, [KEY_HEADER]: key })

  const [UNAUTHENTICATED, DENIED] = [16, 7]
  for (const path of CALLS) {
    for (const headers of withoutToken(token)) expect(await grpcStatus(grpc, path, headers), path).toBe(UNAUTHENTICATED)
    for (const headers of FOREIGN)
      expect(await grpcStatus(grpc, path, { authorization, ...headers }), path).toBe(DENIED)
  }
  expect(await grpcStatus(grpc, CALLS.at(-1), { authorization })).toBe(0)

  const node = listeners.find((address) => address !== http && address !== grpc)
  const [[secret]] = query(database, "SELECT secret FROM rick")
  const peer = { authorization: `Bearer ${secret}` }
  for (const method of METHODS) {
    for (const headers of [...withoutToken(secret), { authorization }])
      await expectStatus(401, node, method, "/", headers)
    for (const headers of FOREIGN) await expectStatus(403, node, method, "/", { ...peer, ...headers })
  }
  await expectStatus(200, node, "POST", "/", peer, '{"_tag":"Ping"}\n')
  await expectStatus(401, http, "POST", "/rpc", peer)
})
