/** opencode has plugins instead of hooks. This one, built as `dist/opencode.js`, passes its events to the hook. */
import { execFile } from "node:child_process"
import { fileURLToPath } from "node:url"
import { stringAt, valueAt } from "../../domain/capture/loose.ts"

const HOOK = fileURLToPath(new URL("hook.cjs", import.meta.url))

interface Hooks {
  event(input: unknown): Promise<void>
  dispose(): Promise<void>
  "chat.message"(input: unknown, output: unknown): Promise<void>
  "experimental.text.complete"(input: unknown, output: unknown): Promise<void>
  "experimental.chat.system.transform"(input: unknown, output: { system: Array<string> }): Promise<void>
}

export const RickMemory = async ({ directory }: { readonly directory: string }): Promise<Hooks> => {
  const briefings = new Map<string, Promise<string>>()
  const lastReplies = new Map<string, object>()
  /** A subagent's tool calls count as its parent's, and its messages are not the user's. */
  const parents = new Map<string, string>()
  let sent = Promise.resolve("")

  /** One at a time, so that turns keep their order while opencode carries on. */
  const send = (event: string, session: string, fields: object = {}): Promise<string> => {
    const payload = { hook_event_name: event, session_id: session, cwd: directory, timestamp: new Date(), ...fields }
    const input = JSON.stringify(payload)
    const deliver = (done: (stdout: string) => void): void =>
      void execFile("node", [HOOK, "opencode"], { timeout: 15_000, windowsHide: true }, (error, stdout) =>
        done(error ? "" : stdout)
      )
        .stdin?.on("error", () => done(""))
        .end(input)
    sent = sent.then(() => new Promise(deliver)).catch(() => "")
    return sent
  }

  return {
    "chat.message": async (input, output) => {
      const session = stringAt(input, "sessionID")
      if (parents.has(session)) return
      // A resumed conversation has no event of its own, so each one starts with its first prompt in this process.
      if (!briefings.has(session)) {
        const briefing = send("SessionStart", session)
          .then((stdout) => stringAt(JSON.parse(stdout), "hookSpecificOutput", "additionalContext"))
          .catch(() => "")
        briefings.set(session, briefing)
      }
      void send("Prompt", session, { message_id: stringAt(output, "message", "id"), parts: valueAt(output, "parts") })
    },

    "experimental.chat.system.transform": async (input, output) => {
      const briefing = await briefings.get(stringAt(input, "sessionID"))
      // Some models take only one system message.
      if (briefing) output.system.push([output.system.pop() ?? [], briefing].flat().join("\n\n"))
    },

    "experimental.text.complete": async (input, output) => {
      const reply = { message_id: stringAt(input, "messageID"), text: stringAt(output, "text") }
      lastReplies.set(stringAt(input, "sessionID"), reply)
    },

    event: async (input) => {
      const type = stringAt(input, "event", "type")
      const properties = valueAt(input, "event", "properties")
      const session = stringAt(properties, "sessionID")
      if (type === "session.created") {
        const parent = stringAt(properties, "info", "parentID")
        if (parent !== "") parents.set(session, parents.get(parent) ?? parent)
      } else if (type === "message.part.updated") {
        const part = valueAt(properties, "part")
        const hasEnded = ["completed", "error"].includes(stringAt(part, "state", "status"))
        if (hasEnded) void send("ToolPart", parents.get(session) ?? session, { part })
      } else if (type === "session.idle") {
        const reply = lastReplies.get(session)
        lastReplies.delete(session)
        if (reply !== undefined && !parents.has(session)) void send("Reply", session, reply)
      }
    },

    dispose: async () => {
      for (const session of briefings.keys()) void send("SessionEnd", session)
      await sent
    }
  }
}
