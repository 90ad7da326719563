/** Slash commands. Most stand for one tool call, which is shown and approved like a model's. */
import type { Schema } from "effect"
import { suggest, unquoted } from "../text.ts"

export type Action =
  | { readonly type: "call"; readonly tool: string; readonly arguments: Schema.JsonObject }
  | { readonly type: "help" | "clear" | "stop" }

export interface Command {
  readonly name: string
  /** Brackets mark what may be left out. */
  readonly takes: string
  readonly summary: string
  action(rest: string): Action
}

const call = (tool: string, given: Schema.JsonObject): Action => ({ type: "call", tool, arguments: given })

/** A run's id as it was pasted, perhaps as the address of its page, and the words after it. */
const runIn = (text: string): readonly [id: string, rest: string] => {
  const [, first = "", rest = ""] = /^(\S*)\s*(.*)$/s.exec(text) ?? []
  return [/\/runs\/([\w-]+)/.exec(first)?.[1] ?? unquoted(first) ?? "", rest]
}

const control =
  (action: string, field?: string): Command["action"] =>
  (text) => {
    const [workflow_id, rest] = runIn(text)
    return call("rick_workflow_control", { workflow_id, action, ...(field && rest ? { [field]: rest } : {}) })
  }

const command = (name: string, takes: string, summary: string, action: Command["action"]): Command => ({
  name,
  takes,
  summary,
  action
})

export const COMMANDS: ReadonlyArray<Command> = [
  command("help", "", "List these commands", () => ({ type: "help" })),
  command("status", "[RUN]", "Show a run, or the latest", (text) =>
    call("rick_workflow_inspect", text ? { workflow_id: runIn(text)[0] } : { include: ["list"], limit: 10 })
  ),
  command("run", "TASK", "Start a run", (prompt) => call("rick_run_workflow", { prompt })),
  command("approve", "RUN [GUIDANCE]", "Approve a run's plan", control("approve_hint", "guidance")),
  command("reject", "RUN [REASON]", "Reject a run's plan", control("reject_hint", "reason")),
  command("guide", "RUN TEXT", "Give a run guidance", control("inject_guidance", "content")),
  command("pause", "RUN [REASON]", "Pause a run", control("pause", "reason")),
  command("resume", "RUN", "Resume a paused run", control("resume")),
  command("retry", "RUN [STEP]", "Retry a failed run", control("retry", "from_phase")),
  command("cancel", "RUN [REASON]", "Cancel a run", control("cancel", "reason")),
  command("diff", "RUN", "List a run's changes", (text) =>
    call("rick_diff_viewer", { workflow_id: runIn(text)[0], stat_only: true })
  ),
  command("search", "WORDS", "Search memory", (query) => call("simple_rick_search", { query })),
  command("briefing", "[FOCUS]", "Show the briefing", (focus) => call("simple_rick_briefing", { focus })),
  command("stop", "", "Stop this turn", () => ({ type: "stop" })),
  command("clear", "", "Erase this conversation", () => ({ type: "clear" }))
]

const usage = ({ name, takes }: Command): string => `/${name} ${takes}`.trim()

export const HELP = [
  "| Command | Does |",
  "|---|---|",
  ...COMMANDS.map((each) => `| \`${usage(each)}\` | ${each.summary} |`)
].join("\n")

/** Absent for an ordinary message, which may well start with a path. */
export const parseCommand = (
  text: string
): Action | { readonly type: "wrong"; readonly message: string } | undefined => {
  const [, typed, rest = ""] = /^\/([a-z]*)(?:\s+(.*))?$/is.exec(text.trim()) ?? []
  if (typed === undefined) return undefined
  const found = COMMANDS.find(({ name }) => name === (typed.toLowerCase() || "help"))
  if (found === undefined) {
    const names = COMMANDS.map(({ name }) => `/${name}`)
    return { type: "wrong", message: `There is no command /${typed}. ${suggest(`/${typed}`, names)}` }
  }
  const needed = found.takes.split(" ").filter((word) => /^\w/.test(word)).length
  return (rest.match(/\S+/g) ?? []).length < needed
    ? { type: "wrong", message: `That is not complete. Write it as ${usage(found)}.` }
    : found.action(rest)
}

/** The commands that a half-typed one may become. */
export const completions = (text: string): ReadonlyArray<Command> =>
  /^\/[a-z]*$/i.test(text) ? COMMANDS.filter(({ name }) => name.startsWith(text.slice(1).toLowerCase())) : []
