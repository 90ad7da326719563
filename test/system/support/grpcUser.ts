// A server, and handlers written on grpc-js from handler.proto alone.
import { credentials, loadPackageDefinition, Metadata } from "@grpc/grpc-js"
import { loadSync } from "@grpc/proto-loader"
import { join } from "node:path"
import { onTestFinished } from "vitest"
import { setUp, until } from "../../support/cliUser.ts"
import { packageDir } from "../../support/scratch.ts"

const proto = loadSync(join(packageDir, "proto/rick/handler/v1/handler.proto"), {
  keepCase: true,
  longs: Number,
  defaults: true,
  oneofs: true
})
const { PersonaService } = loadPackageDefinition(proto).rick.handler.v1

export const event = (type, payload = {}, more = {}) => ({
  type,
  payload: Buffer.from(JSON.stringify(payload)),
  ...more
})

/** `answer` gives the result for a dispatch, or nothing to leave it open. */
export const openStream = ({ client: shared, grpc, token }, answer = () => undefined) => {
  const client =
    shared ??
    new PersonaService(grpc, credentials.createInsecure(), {
      "grpc.use_local_subchannel_pool": 1,
      "grpc.enable_http_proxy": 0
    })
  const metadata = new Metadata()
  if (token) metadata.set("authorization", `Bearer ${token}`)
  onTestFinished(() => client.close())
  if (answer === "raw") return { client, metadata }

  const call = client.HandleStream(metadata)
  onTestFinished(() => call.cancel())
  const got = { ack: [], dispatch: [], inject_result: [], notification: [], workflow_result: [], displaced: [] }
  const reply = ({ dispatch_id }, result = {}) => call.write({ result: { dispatch_id, ...result } })
  call.on("error", () => {})
  call.on("data", (message) => {
    const value = message[message.msg]
    if (message.msg === "dispatch") value.payload = JSON.parse(value.event.payload)
    got[message.msg].push(value)
    const result = message.msg === "dispatch" && answer(value)
    if (result) reply(value, result)
  })
  let requests = 0
  const ask = (kind, replies, fields) => {
    const request_id = `request-${requests++}`
    call.write({ [kind]: { request_id, ...fields } })
    return until(() => replies.find((each) => each.request_id === request_id))
  }
  const inject = (type, payload, correlation_id) =>
    ask("inject", got.inject_result, { event: event(type, payload, { correlation_id }) })
  return {
    client,
    call,
    got,
    reply,
    inject,
    status: new Promise((resolve) => call.on("status", resolve)),
    nth: (kind, index = 0) => until(() => got[kind][index]),
    registerWorkflow: (fields) => ask("register_workflow", got.workflow_result, fields),
    /** Returns once the server has dealt with all that was written before. */
    flush: () => inject("none"),
    run: async (workflow_id, more) => {
      const result = await inject("workflow.requested", { prompt: "Fix a", workflow_id, ...more })
      if (!result.success) throw new Error(result.error)
      return result.correlation_id
    },
    end: (id) => {
      call.write({ watch: { correlation_ids: [id] } })
      return until(() => got.notification.find(({ correlation_id }) => correlation_id === id))
    }
  }
}

export const served = async (script) => {
  const user = setUp(script)
  let server
  const serve = async (...args) => {
    server = user.start(["serve", "--addr", ":0", "--json", ...args])
    await until(() => server.output.stdout.includes("}"))
  }
  await serve()
  const target = () => ({ grpc: user.server().grpc, token: user.token() })
  return {
    ...user,
    target,
    serve,
    stderr: () => server.output.stderr,
    kill: async (signal = "SIGKILL") => {
      server.child.kill(signal)
      await server.done
    },
    handler: async (registration, answer) => {
      const stream = openStream(target(), answer)
      stream.call.write({ registration })
      await stream.nth("ack")
      return stream
    },
    status: async (id) => (await user.rick(["status", id, "--json"])).json(),
    events: async (id) => (await user.rick(["events", id, "--json"])).stdout.trim().split("\n").map(JSON.parse)
  }
}

export const endings = (events, step) =>
  events.filter(({ payload }) => payload.persona === step && payload.started_at).map(({ type }) => type)
