/** A case for each command. */
import assert from "node:assert/strict"
import { join } from "node:path"
import type { User } from "../user/user.ts"
import { commitOf } from "./history.ts"
import type { Action, Cases, Site } from "./site.ts"

/** The memory suite has the first two, and the last would act on this machine's own service manager. */
const LEFT_OUT = ["memory", "hook", "service uninstall"]

/** Every command under `path` that has no subcommands, as `--help` lists them. */
export const commandsOf = async (user: User, path: ReadonlyArray<string> = []): Promise<ReadonlyArray<string>> => {
  const [, list = ""] = (await user.rick([...path, "--help"])).split(/^GLOBAL FLAGS$/m)
  const names = (list.match(/(?<=^ {2})[a-z][\w-]*(?= {2})/gm) ?? []).filter(
    (name) => !LEFT_OUT.includes([...path, name].join(" "))
  )
  if (names.length === 0) return [path.join(" ")]
  return (await Promise.all(names.map((name) => commandsOf(user, [...path, name])))).flat()
}

const rick =
  ({ repo, user }: Site, ...args: ReadonlyArray<string>): Action =>
  () =>
    user.rick(args, repo)

export const commands: Cases = {
  run: (site) => rick(site, "run", "Add a file"),
  "run: dry": (site) => rick(site, "run", "Add a file", "--dry-run"),
  status: (site) => rick(site, "status"),
  wait: async (site) => rick(site, "wait", await site.completed()),
  logs: async (site) => rick(site, "logs", await site.completed()),
  diff: async (site) => rick(site, "diff", await site.completed()),
  events: async (site) => rick(site, "events", await site.completed()),
  find: (site) => rick(site, "find", "commit", commitOf(0).slice(0, 8)),
  stats: (site) => rick(site, "stats"),
  pause: async (site) => rick(site, "pause", await site.running()),
  resume: async (site) => rick(site, "resume", await site.after({ type: "pause" }, await site.running())),
  cancel: async (site) => rick(site, "cancel", await site.running()),
  retry: async (site) => rick(site, "retry", await site.after({ type: "cancel" }, await site.running())),
  approve: async (site) => rick(site, "approve", await site.run("ask")),
  reject: async (site) => rick(site, "reject", await site.run("ask")),
  guide: async (site) => rick(site, "guide", await site.running(), "Keep it small"),
  publish: async (site) => rick(site, "publish", await site.run("workspace-dev")),
  "waves plan": (site) => rick(site, "waves", "plan", site.epic(20)),
  "waves status": (site) => rick(site, "waves", "status", site.epic(20)),
  "waves launch": (site) => rick(site, "waves", "launch", site.epic(20)),
  "workflows list": (site) => rick(site, "workflows", "list"),
  "workflows show": (site) => rick(site, "workflows", "show", "workspace-dev"),
  "workflows validate": (site) =>
    rick(site, "workflows", "validate", join(site.user.home, ".config/rick/workflows/ask.yaml")),
  "workflows schema": (site) => rick(site, "workflows", "schema", "config"),
  workspaces: (site) => rick(site, "workspaces"),
  "workspaces clean": (site) => rick(site, "workspaces", "clean"),
  "dead-letters": (site) => rick(site, "dead-letters"),
  "dead-letters replay": (site) => rick(site, "dead-letters", "replay", `${site.letter()}`),
  "gc: dry": (site) => rick(site, "gc", "--dry-run"),
  erase: async (site) => rick(site, "erase", await site.after({ type: "cancel" }, await site.running())),
  init: async ({ user }) => {
    const project = join(user.home, crypto.randomUUID())
    await user.exec("git", ["init", "--quiet", project])
    return () => user.rick(["init", "--yes", "--agent", "claude"], project)
  },
  ui: (site) => rick(site, "ui", "--print"),
  mcp:
    ({ user }) =>
    async () => {
      const client = await user.mcp()
      await client.listTools()
      await client.close()
    },
  completions: (site) => rick(site, "completions", "bash"),
  help: (site) => rick(site, "help", "run"),
  // It exits with 1 if the machine lacks something, which is an answer too.
  doctor: (site) => () => rick(site, "doctor", "--json")().catch(({ stdout }) => assert.ok(JSON.parse(stdout).checks)),
  "service install: printed": (site) => rick(site, "service", "install", "--print"),
  demo: (site) => rick(site, "demo"),
  serve: async ({ server }) => {
    await server.stop()
    return server.start
  },
  stop: ({ server }) => server.stop
}
