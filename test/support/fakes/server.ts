// The loopback server under the fake trackers: routes, a record of requests, checks against the vendors' OpenAPI
// descriptions, and faults on demand.
import { once } from "node:events"
import { existsSync, readFileSync } from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import { text } from "node:stream/consumers"
import { onTestFinished } from "vitest"

const SPECS = process.env.RICK_TEST_SPECS
const loaded = new Map()
let hasWarned = false

/** The descriptions mean a nullable enum to allow null, but Ajv wants it listed. */
const allowingNull = (_, value) =>
  value?.nullable === true && Array.isArray(value.enum) && !value.enum.includes(null)
    ? { ...value, enum: [...value.enum, null] }
    : value

const load = async (file) => {
  const path = join(SPECS, file)
  if (!existsSync(path)) throw new Error(`${path} is missing. Put it there, or unset RICK_TEST_SPECS.`)
  const { OpenAPIBackend } = await import("openapi-backend")
  const definition = JSON.parse(readFileSync(path, "utf8"), allowingNull)
  // Validators are cached by id, and some descriptions repeat an id or leave it out.
  for (const [route, item] of Object.entries(definition.paths))
    for (const [method, operation] of Object.entries(item))
      if (operation.responses) operation.operationId = `${method} ${route}`
  // `quick` compiles each validator when it is first needed.
  return new OpenAPIBackend({ definition, quick: true, ajvOpts: { strict: false, logger: false } }).init()
}

const spec = (file) => loaded.get(file) ?? loaded.set(file, load(file)).get(file)

/** How the request, and the answer if it is a success, depart from the descriptions. */
const violations = async (specs, request, answer) => {
  for (const { file, prefix = "" } of specs) {
    if (!request.path.startsWith(prefix)) continue
    const api = await spec(file)
    const { method, headers, body, search } = request
    const asked = { method, headers, body, path: request.path.slice(prefix.length), query: search.slice(1) }
    const operation = api.matchOperation(asked)
    if (!operation) continue
    const say = (side, { errors }) =>
      (errors ?? []).map((error) => `${side} ${error.instancePath} ${error.message} ${JSON.stringify(error.params)}`)
    const found = say("request", api.validateRequest(asked, operation))
    // The descriptions list few of the failures that the services give.
    if (answer.status >= 300 || answer.unchecked) return found
    const described = operation.responses[answer.status] ?? operation.responses.default
    if (!described) return [...found, `answer ${answer.status} is not in ${file}`]
    if (typeof answer.body !== "object" || !described.content?.["application/json"]?.schema) return found
    const sent = JSON.parse(JSON.stringify(answer.body))
    return [...found, ...say("answer", api.validateResponse(sent, operation, answer.status))]
  }
  return [`is not in ${specs.map(({ file }) => file).join(" or ")}`]
}

const compile = ([key, handle]) => {
  const [method, path] = key.split(" ")
  const pattern = path.replaceAll(".", "\\.").replaceAll(/\{(\w+)\}/g, "(?<$1>[^/]+)")
  return { key, method, handle, pattern: new RegExp(`^${pattern}$`) }
}

/** `match` is a function of the request, or a RegExp for or a piece of "METHOD /path". */
const matches = (match, request) => {
  if (typeof match === "function") return match(request)
  const line = `${request.method} ${request.path}`
  return typeof match === "string" ? line.includes(match) : match.test(line)
}

const send = (response, { status, headers, body }) => {
  const isJson = typeof body === "object"
  const type = body === undefined ? {} : { "content-type": isJson ? "application/json" : "text/plain; charset=utf-8" }
  response.writeHead(status, { ...type, ...headers }).end(isJson ? JSON.stringify(body) : body)
}

/**
 * Serves until the test ends. An unknown route, a handler that throws or a departure from `specs` fails the test.
 *
 * - `routes`: `{ "GET /issue/{key}": (request) => ({ status?, headers?, body? }) }`, where the first match wins. A request
 *   is `{ method, path, search, query, params, headers, body }`. An object body travels as JSON, a string as text.
 * - `specs`: `[{ file, prefix? }]`, files in RICK_TEST_SPECS. `prefix` is what comes before the file's own paths.
 * - `unchecked`: keys of the routes that no description covers. An answer that one gets wrong has `unchecked: true`.
 * - `reads`: keys of the routes that change nothing although they are not GETs.
 * - `around(request, handle)`: wraps every route, for credentials and the like. `handle()` gives the route's answer.
 */
export const fakeServer = async ({
  routes,
  specs = [],
  unchecked = [],
  reads = [],
  around = (_, handle) => handle()
}) => {
  if (specs.length > 0 && !SPECS && !hasWarned) {
    hasWarned = true
    console.warn("The fake trackers are not validating. Set RICK_TEST_SPECS to a folder of their OpenAPI descriptions.")
  }
  if (SPECS) await Promise.all(specs.map(({ file }) => spec(file)))
  const table = Object.entries(routes).map(compile)
  const requests = []
  const problems = []
  const faults = []
  const hooks = new Set()

  const takeFault = (request) => {
    const fault = faults.find(({ match, times }) => times > 0 && matches(match, request))
    if (fault) fault.times--
    return fault
  }

  const survives = async (phase, request) => {
    if (!request.isWrite) return true
    for (const hook of hooks) if ((await hook({ ...request, phase })) === "drop") return false
    return true
  }

  /** Nothing, if the connection is to be dropped. */
  const answerTo = async (request, isGone) => {
    const route = table.find(({ method, pattern }) => method === request.method && pattern.test(request.path))
    if (!route) throw new Error("has no route")
    const found = Object.entries(route.pattern.exec(request.path).groups ?? {})
    request.params = Object.fromEntries(found.map(([name, value]) => [name, decodeURIComponent(value)]))
    request.isWrite = request.method !== "GET" && !reads.includes(route.key)

    const fault = takeFault(request)
    if (fault && !fault.applied) return fault.answer
    if (!(await survives("before", request)) || (request.isWrite && hooks.size > 0 && (await isGone()))) return
    const handle = async () => ({ status: 200, ...(await route.handle(request)) })
    const answer = { status: 200, ...(await around(request, handle)) }
    if (SPECS && specs.length > 0 && !unchecked.includes(route.key))
      for (const violation of await violations(specs, request, answer))
        problems.push(`${request.method} ${request.path}: ${violation}`)
    if (await survives("after", request)) return fault ? fault.answer : answer
  }

  const server = createServer(async (incoming, response) => {
    const { pathname: path, search, searchParams } = new URL(incoming.url, "http://127.0.0.1")
    const { method, headers, socket } = incoming
    const request = { method, path, search, query: Object.fromEntries(searchParams), headers }
    // The end of a killed caller's connection can arrive just after the news of its exit.
    const isGone = () => new Promise((resolve) => setTimeout(() => resolve(!socket.readable), 20))
    const raw = await text(incoming).catch(() => undefined)
    if (raw === undefined) return
    requests.push(request)
    try {
      if (raw !== "") request.body = headers["content-type"]?.includes("json") ? JSON.parse(raw) : raw
      const answer = await answerTo(request, isGone)
      request.status = answer?.status
      if (answer) send(response, answer)
      else socket.destroy()
    } catch (error) {
      problems.push(`${method} ${path}: ${error.message}`)
      send(response, { status: 400, body: { message: `The fake failed: ${error.message}` } })
    }
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => {
    server.close()
    server.closeAllConnections()
    if (problems.length > 0) throw new Error(`A fake service found problems:\n${[...new Set(problems)].join("\n")}`)
  })

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** Every request so far, each with `isWrite` and the `status` that it got. */
    requests,
    /** Whatever is in here when the test ends fails it. */
    problems,
    /** Gives the next matching requests this answer. With `applied`, they take effect all the same. */
    answerNext: (match, { times = 1, applied = false, ...answer }) =>
      void faults.push({ match, times, applied, answer }),
    /** Applies the next matching request, unless `applied` is false, and drops its connection without an answer. */
    dropNext: (match, { times = 1, applied = true } = {}) => void faults.push({ match, times, applied }),
    /**
     * Awaits `hook({ phase: "before" | "after", method, path, body })` around each write. If the caller has died by the
     * time it resolves, or it returns "drop", the request goes no further. Returns a function that removes the hook.
     */
    onWrite: (hook) => {
      hooks.add(hook)
      return () => void hooks.delete(hook)
    }
  }
}
