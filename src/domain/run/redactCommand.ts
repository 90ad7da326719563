/** Takes secrets out of the free text that a command would put into the log. */
import { redact } from "../capture/redact.ts"
import type { Command } from "./commands.ts"

const FREE_TEXT = new Set([
  "summary",
  "description",
  "file",
  "source",
  "kind",
  "error",
  "reason",
  "content",
  "guidance",
  "denied",
  "plan",
  "blockers"
])

const scrub = <A>(value: A, isFreeText: boolean): A => {
  if (typeof value === "string") return (isFreeText ? redact(value) : value) as A
  if (Array.isArray(value)) return value.map((item) => scrub(item, isFreeText)) as A
  if (typeof value !== "object" || value === null) return value
  // Settings are the user's own commands, which must run exactly as written.
  const entries = Object.entries(value).map(([key, item]) => [
    key,
    key === "settings" ? item : scrub(item, FREE_TEXT.has(key))
  ])
  return Object.fromEntries(entries) as A
}

export const redactCommand = (command: Command): Command => (command.type === "start" ? command : scrub(command, false))
