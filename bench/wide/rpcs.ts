/** A case for each RPC, called over the web UI's socket. */
import { randomUUID } from "node:crypto"
import { join } from "node:path"
import { UiApi } from "../../src/domain/api/ui.ts"
import type { ChatUpdate } from "../../src/domain/chat/conversation.ts"
import { commitOf } from "./history.ts"
import { type Cases, casesOf, type Site } from "./site.ts"

/** The memory suite has the others. */
export const RPCS: ReadonlyArray<string> = [...UiApi.requests.keys()].filter((name) => !name.startsWith("memory."))

const ofRun = async (site: Site): Promise<object> => ({ id: await site.completed() })
const request = ({ repo }: Site): object => ({ request: { prompt: "Add a file", project: repo } })
const project = ({ repo }: Site): object => ({ project: repo })
const list = (filter: object) => (): object => ({ filter, limit: 20 })
const message = (site: Site, text: string): object => ({ ...project(site), message_id: randomUUID(), text })

/** Beyond the end of any log. */
const LATEST = 2 ** 31 - 1

const PAYLOADS: Readonly<Record<string, (site: Site) => object | Promise<object>>> = {
  start: request,
  preview: request,
  control: async (site) => ({ id: await site.running(), control: { type: "pause" } }),
  status: async (site) => ({ id: (await site.completed()).slice(0, 13) }),
  watch: ofRun,
  list: list({}),
  "list: by a rare status": list({ status: "paused" }),
  "list: by ticket": list({ ticket: "old-0" }),
  "list: by branch": list({ branch: "change-0" }),
  "list: by commit": list({ commit: commitOf(0).slice(0, 7) }),
  "list: by status and ticket": list({ status: "completed", ticket: "OLD-0" }),
  "list: by repo and source": list({ repo: "/repo-0", source: "jira:OLD-0" }),
  "list: by repo and a rare status": list({ repo: "/repo-0", status: "paused" }),
  "list: by workflow and commit": list({ dag: "workflow-0", commit: commitOf(0).slice(0, 7) }),
  timeline: ofRun,
  tokens: ofRun,
  verdicts: ofRun,
  events: async (site) => ({ id: await site.completed(), limit: 500 }),
  logs: async (site) => ({ id: await site.completed(), limit: 500 }),
  tail: ofRun,
  revisions: ofRun,
  diff: async (site) => ({ id: await site.completed(), stat: false }),
  pullDiff: ({ pull }) => ({ repo: "acme/shop", number: pull, stat: false }),
  workspaces: () => ({}),
  cleanup: () => ({}),
  deadLetters: () => ({ limit: 100 }),
  replay: (site) => ({ letter: site.letter() }),
  gc: () => ({ older_than: "30d", dry_run: false }),
  erase: async (site) => ({ id: await site.after({ type: "cancel" }, await site.running()) }),
  backends: project,
  workflows: project,
  workflow: (site) => ({ ...project(site), dag: "workspace-dev" }),
  validate: ({ user }) => ({ file: join(user.home, ".config/rick/workflows/ask.yaml") }),
  feed: () => ({ filter: {} }),
  earlierEvents: () => ({ filter: {}, cursor: LATEST }),
  "earlierEvents: of one run": async (site) => ({ filter: { run: await site.completed() }, cursor: LATEST }),
  changes: () => ({}),
  followDeadLetters: () => ({}),
  followRun: async (site) => ({ id: await site.completed(), version: 0, position: 0 }),
  stats: () => ({}),
  "stats: of 30 days": () => ({ since: "30d" }),
  jiraRead: (site) => ({ ticket: site.ticket() }),
  jiraSearch: () => ({ jql: "project = ACME", limit: 25 }),
  jiraCreate: () => ({ ticket: { summary: "Add a cart", project: "ACME" } }),
  jiraWrite: (site) => ({ ticket: site.ticket(), status: "In Progress" }),
  jiraLink: (site) => ({ action: "create", from: site.ticket(), type: "Blocks", to: site.ticket() }),
  readPage: ({ page }) => ({ page }),
  writePage: ({ page }) => ({ page, heading: "Notes", content: randomUUID() }),
  waves: (site) => ({ epic: site.epic(20) }),
  launchWaves: (site) => ({ ...project(site), epic: site.epic(20) }),
  cleanUpWaves: (site) => ({ epic: site.epic(20) }),
  startTicket: (site) => ({ ...project(site), ticket: site.ticket(), text: "Add a cart" }),
  chatSetup: project,
  chatWatch: project,
  chatSend: (site) => message(site, "/help"),
  chatDecide: async (site) => {
    const { rpc } = site.server.connection
    await rpc("chatStop", project(site))
    await rpc("chatSend", message(site, `/pause ${await site.running()}`))
    while (true) {
      const last = (await rpc<ChatUpdate>("chatWatch", project(site))).entries.at(-1)
      if (last?.kind === "call" && last.state === "asking") return { ...project(site), call: last.id, approve: false }
    }
  },
  chatStop: project
}

export const rpcs: Cases = casesOf(PAYLOADS, ({ server }, name, payload) => server.connection.rpc(name, payload))
