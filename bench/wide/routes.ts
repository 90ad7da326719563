/** A case for each HTTP route, and for a dispatch over gRPC. */
import assert from "node:assert/strict"
import { UI_PATHS } from "../../src/domain/api/ui.ts"
import { REST } from "../../src/programs/http/rest.ts"
import { connectHandler, requestFor } from "./server.ts"
import type { Action, Cases, Site } from "./site.ts"

export const ROUTES: ReadonlyArray<string> = [...REST.keys(), ...Object.values(UI_PATHS)]

const ask =
  ({ server }: Site, path: string, body?: object, headers?: Readonly<Record<string, string>>): Action =>
  () =>
    server.connection.http(path, body, headers)

const ofProject = async (site: Site, path: string, body?: object): Promise<Action> =>
  ask(site, `${path}?project=${encodeURIComponent(await site.initialised())}`, body)

const LIST = { name: "rick_workflow_inspect", arguments: {} }
const JSON_OR_STREAM = { accept: "application/json, text/event-stream" }

export const routes: Cases = {
  "/healthz": (site) => ask(site, "/healthz"),
  "/metrics": (site) => ask(site, "/metrics"),
  "/": (site) => ask(site, "/"),
  "/rpc": (site) => ask(site, "/rpc", requestFor("list", { filter: {}, limit: 20 })),
  "/mcp": (site) => ask(site, "/mcp", { jsonrpc: "2.0", id: 1, method: "tools/call", params: LIST }, JSON_OR_STREAM),
  [UI_PATHS.link]: (site) => ask(site, UI_PATHS.link, {}),
  [UI_PATHS.session]: (site) => ask(site, UI_PATHS.session, undefined, site.server.connection.session),
  [UI_PATHS.socket]: (site) => async () => (await site.server.connection.openSocket()).close(),
  "/api/graph": (site) => ofProject(site, "/api/graph"),
  "/api/sessions": (site) => ofProject(site, "/api/sessions"),
  "/api/record": (site) => ofProject(site, "/api/record", { role: "user", content: "Add a cart" })
}

export const grpc: Cases = {
  "register, start a run, do its step, hear its end":
    ({ server }) =>
    async () => {
      const end = Promise.withResolvers<string>()
      const client = await connectHandler(server, ({ status }) => end.resolve(status))
      client.watch(await client.inject("workflow.requested", { workflow_id: "remote", prompt: "Go" }))
      assert.equal(await end.promise, "completed")
      await client.close()
    }
}
