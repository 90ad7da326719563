/** A case for each MCP tool, called through one `rick mcp`. */
import assert from "node:assert/strict"
import { type Cases, casesOf, type Site } from "./site.ts"

/** The memory suite has the others. */
export const toolsOf = async ({ mcp }: Site): Promise<ReadonlyArray<string>> =>
  (await mcp.listTools()).tools.map(({ name }) => name).filter((name) => !name.startsWith("simple_rick_"))

type Arguments = Record<string, unknown>

const call = async ({ mcp }: Site, name: string, given: Arguments): Promise<Arguments> => {
  const { content, isError, structuredContent } = await mcp.callTool({ name, arguments: given })
  assert.ok(!isError, `${name}: ${JSON.stringify(content)}`)
  return { ...Object(structuredContent) }
}

const job = async (site: Site): Promise<Arguments> => ({
  job_id: (await call(site, "rick_consult", { prompt: "Why?", work_dir: site.repo })).job_id
})

const ARGUMENTS: Readonly<Record<string, (site: Site) => Arguments | Promise<Arguments>>> = {
  rick_run_workflow: ({ repo }) => ({ prompt: "Add a file", repo }),
  "rick_workflow_inspect: list": () => ({}),
  "rick_workflow_inspect: events": () => ({ include: ["events", "dead_letters"] }),
  "rick_workflow_inspect: a run": async (site) => ({
    workflow_id: await site.completed(),
    include: ["status", "timeline", "tokens", "verdicts", "output"]
  }),
  rick_workflow_control: async (site) => ({ workflow_id: await site.running(), action: "pause" }),
  rick_create_pr: async (site) => ({ workflow_id: await site.run("workspace-dev") }),
  rick_consult: ({ repo }) => ({ prompt: "Why?", work_dir: repo }),
  rick_run: ({ repo }) => ({ prompt: "Add a file", work_dir: repo }),
  rick_job_inspect: job,
  "rick_job_inspect: list": () => ({ include: ["list", "backends"] }),
  rick_job_cancel: job,
  rick_workspace: ({ repo }) => ({ action: "setup", repo }),
  rick_diff_viewer: async (site) => ({ workflow_id: await site.completed() }),
  rick_wave_manager: (site) => ({ action: "status", epic: site.epic(20) }),
  rick_project_sync: (site) => ({ epic: site.epic(20) }),
  rick_jira_read: (site) => ({ ticket: site.ticket() }),
  rick_jira_search: () => ({ jql: "project = ACME" }),
  rick_jira_create: () => ({ summary: "Add a cart", project: "ACME" }),
  rick_jira_write: (site) => ({ ticket: site.ticket(), comment: "Done." }),
  rick_jira_manage_links: (site) => ({ action: "create", from: site.ticket(), to: site.ticket() }),
  rick_confluence: ({ page }) => ({ action: "read", page_id: page })
}

export const tools: Cases = casesOf(ARGUMENTS, call)
