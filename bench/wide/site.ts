/** A user with a server, trackers and a store of some size, and the runs in each state that a case needs. */
import type { Client } from "@modelcontextprotocol/sdk/client/index.js"
import assert from "node:assert/strict"
import { chmodSync, existsSync } from "node:fs"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { Effect, Record } from "effect"
import type { Control } from "../../src/domain/run/commands.ts"
import { isActive, isOver } from "../../src/domain/run/run.ts"
import type { RunStatus } from "../../src/domain/run/status.ts"
import { asUser, type User, writeFile } from "../user/user.ts"
import { withStore } from "./history.ts"
import { type Server, withServer } from "./server.ts"
import { startTrackers, type Trackers } from "./trackers.ts"

/** What is timed. */
export type Action = () => Promise<unknown>

/** Prepares what its action needs. A case is named for its command, tool, RPC or route, which a variation follows after ": ". */
export type Cases = Readonly<Record<string, (site: Site) => Action | Promise<Action>>>

export const nameOf = (label: string): string => label.split(": ")[0] ?? label

/** Cases that differ only in what they send. */
export const casesOf = <A>(
  table: Readonly<Record<string, (site: Site) => A | Promise<A>>>,
  send: (site: Site, name: string, message: A) => Promise<unknown>
): Cases =>
  Record.map(table, (prepare, label) => async (site: Site) => {
    const message = await prepare(site)
    return () => send(site, nameOf(label), message)
  })

export interface Site extends Omit<Trackers, "variables"> {
  readonly user: User
  readonly server: Server
  readonly mcp: Client
  readonly store: string
  /** A project that has memory. */
  initialised(): Promise<string>
  /** Returns the id of a run that has got as far as it can. */
  run(dag: "workspace-dev" | "ask"): Promise<string>
  /** The same completed run each time. */
  completed(): Promise<string>
  /** A run whose agent sleeps, until `calm`. */
  running(): Promise<string>
  after(control: Control, id: string): Promise<string>
  /** Returns the id of the next of those that `addLetters` made. */
  letter(): number
  addLetters(count: number): Promise<void>
  /** Cancels every live run, so that one case leaves no work for the next. */
  calm(): Promise<void>
}

const AGENT = `cat > /dev/null
case $RICK_STEP in
  nap | job) exec sleep 600;;
  developer) echo done > "$RICK_RUN_ID.txt"; echo Done;;
  *) echo '{"verdict":"pass"}';;
esac`

const FILES = {
  "workflows/hold.yaml": "id: hold\nsteps: { nap: { persona: advisor } }\n",
  "workflows/ask.yaml": "id: ask\nsteps: { nap: { persona: advisor, approve: true } }\n",
  "workflows/remote.yaml": "id: remote\nsteps: { remote: { external: true } }\n"
}

/** Asks until the run has ended or paused. */
export const settled = async (server: Server, id: string): Promise<RunStatus> => {
  while (true) {
    const status = await server.connection.rpc<RunStatus>("status", { id })
    if (!isActive(status)) return status
    await sleep(5)
  }
}

const siteOf = (user: User, server: Server, mcp: Client, trackers: Trackers): Site => {
  const store = join(user.home, "state/rick.db")
  const start = async (dag: string): Promise<string> => {
    const request = { dag, prompt: "Add a file", project: trackers.repo }
    return (await server.connection.rpc<RunStatus>("start", { request })).workflow_id
  }
  let completed: Promise<string> | undefined
  let letters = 0
  const site: Site = {
    ...trackers,
    user,
    server,
    mcp,
    store,
    initialised: async () => {
      const project = join(user.home, "project")
      if (existsSync(project)) return project
      await user.exec("git", ["init", "--quiet", project])
      await user.rick(["init", "--yes", "--memory-only", "--agent", "claude"], project)
      return project
    },
    run: async (dag) => {
      const { error, status, waiting_on, workflow_id } = await settled(server, await start(dag))
      assert.equal(status, dag === "ask" ? "paused" : "completed", `${error ?? waiting_on}`)
      return workflow_id
    },
    completed: () => (completed ??= site.run("workspace-dev")),
    running: () => start("hold"),
    after: async (control, id) => (await server.connection.rpc<RunStatus>("control", { id, control })).workflow_id,
    letter: () => ++letters,
    addLetters: async (count) => {
      const about = { subscriber: "notify", workflow_id: await site.completed(), version: 1 }
      const letter = { ...about, type: "workflow.requested", error: "No answer", at: new Date().toISOString() }
      await server.restart(() =>
        withStore(store, ({ deliveries }) => Effect.replicateEffect(deliveries.advance("notify", 0, letter), count))
      )
    },
    calm: async () => {
      for (const run of await server.connection.rpc<ReadonlyArray<RunStatus>>("changes", {})) {
        // It may end by itself in the meantime.
        await site.after({ type: "cancel" }, run.workflow_id).catch(async (error: unknown) => {
          if (!isOver(await settled(server, run.workflow_id))) throw error
        })
      }
    }
  }
  return site
}

/** `fill` is given the store's file while the server is stopped. */
export const withSite = <A>(fill: (store: string) => Promise<void>, use: (site: Site) => Promise<A>): Promise<A> =>
  asUser(AGENT, { checks: { test: "true" }, sandbox: "host", width: 100 }, (user) =>
    withServer(user, async (server) => {
      const trackers = await startTrackers()
      const env = Object.entries(trackers.variables).map(([name, value]) => `${name}=${value}\n`)
      for (const [name, text] of Object.entries({ ...FILES, env: env.join("") }))
        writeFile(join(user.home, ".config/rick", name), text)
      chmodSync(join(user.home, ".config/rick/env"), 0o600)
      const site = siteOf(user, server, await user.mcp(), trackers)
      try {
        await server.restart(() => fill(site.store))
        return await use(site)
      } finally {
        await site.mcp.close()
      }
    })
  )
