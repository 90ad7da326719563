/** The workload on Restate, as durable as Rick: `ctx.run` returns once the server's log has synced its result. */
import * as restate from "@restatedev/restate-sdk"
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import { randomUUID } from "node:crypto"
import { writeFileSync } from "node:fs"
import { type IncomingMessage, request } from "node:http"
import { createServer } from "node:http2"
import { networkInterfaces } from "node:os"
import { join } from "node:path"
import { text } from "node:stream/consumers"
import { fileURLToPath } from "node:url"
import { type Open, PROMPT, resultOf, STAGES } from "../engine/workload.ts"
import { eventually, freePort, listen, LOOPBACK, startServer } from "./server.ts"

const PROGRAM = fileURLToPath(
  import.meta.resolve(`@restatedev/restate-server-${process.platform}-${process.arch}/bin/restate-server`)
)

const bench = restate.workflow({
  name: "bench",
  handlers: {
    run: async (context: restate.WorkflowContext, _prompt: string): Promise<void> => {
      for (const stage of STAGES)
        await restate.RestatePromise.all(stage.map((step) => context.run(step, () => resultOf(context.key, step))))
    }
  }
})

/** Through node:http, since `fetch` would cost the peer more time than the request does. */
const post = async (port: number, path: string, body: unknown): Promise<string> => {
  const headers = { "content-type": "application/json", accept: "application/json" }
  const response = await new Promise<IncomingMessage>((resolve, reject) =>
    request({ host: LOOPBACK, port, path, method: "POST", headers }, resolve)
      .on("error", reject)
      .end(JSON.stringify(body))
  )
  const answer = await text(response)
  assert.ok(Number(response.statusCode) < 300, answer)
  return answer
}

const JOURNALS = `SELECT target_service_key AS run, entry_json AS entry
  FROM sys_invocation_status JOIN sys_journal USING (id) WHERE status = 'completed' AND completion_result = 'success'`

/** A step is a command that has its name, and a notification that has its result. */
const resultsIn = (journal: ReadonlyArray<{ readonly entry: string }>): Record<string, string> => {
  const entries = journal.map(({ entry }) => JSON.parse(entry))
  const results = entries.flatMap((each) => each.Notification?.Completion?.Run ?? [])
  return Object.fromEntries(
    entries
      .flatMap((each) => each.Command?.Run ?? [])
      .map(({ completion_id, name }) => {
        const { result } = results.find((each) => each.completion_id === completion_id)
        return [name, JSON.parse(Buffer.from(result.Success).toString())]
      })
  )
}

// The server remembers these two addresses, so they stay the same when it is opened again.
const [nodePort, servicePort] = [await freePort(), await freePort()]

export const open: Open = async (cwd) => {
  // The server asks GitHub for its latest release at every start, whatever its settings say.
  assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "Run this with no network, as the engine suite does.")
  const service = createServer(restate.createEndpointHandler({ services: [bench], logger: () => {} }))
  await listen(service, servicePort)
  const [admin, ingress] = [await freePort(), await freePort()]
  const network = (port: number): string =>
    `listen-mode = "tcp"\nbind-ip = "${LOOPBACK}"\nbind-port = ${port}\nadvertised-host = "${LOOPBACK}"`
  // One partition is faster and smaller on a few cores than the default 24.
  const settings = `node-name = "bench"
disable-telemetry = true
log-filter = "off"
default-num-partitions = 1
${network(nodePort)}
[admin]
${network(admin)}
[ingress]
${network(ingress)}`
  writeFileSync(join(cwd, "restate.toml"), settings)
  const args = ["--no-logo", "--config-file", "restate.toml"]
  const effective = execFileSync(PROGRAM, [...args, "--dump-config"], { cwd, env: {}, encoding: "utf8" })
  assert.match(effective, /^default-provider = "replicated"$/m)
  assert.match(effective, /^\[log-server\][^[]*^rocksdb-disable-wal-fsync = false$/m)

  const server = startServer(PROGRAM, args, { cwd })
  await eventually(() => post(admin, "/deployments", { uri: `http://${LOOPBACK}:${servicePort}` }))
  const journals = async (): Promise<ReadonlyArray<{ readonly run: string; readonly entry: string }>> =>
    JSON.parse(await post(admin, "/query", { query: JOURNALS })).rows
  const run = async (): Promise<string> => {
    const id = randomUUID()
    await post(ingress, `/bench/${id}/run`, PROMPT)
    return id
  }
  // A run ends only once the partition has replayed the log.
  await eventually(run)
  const stored = Map.groupBy(await eventually(journals), (row) => row.run)

  return {
    run,
    stored: async (id) => resultsIn(stored.get(id) ?? []),
    serverMemory: server.memory,
    close: async () => {
      await server.stop()
      service.close()
    }
  }
}
