/** An agent CLI as operator. It is not given Rick's tools: it writes the calls that it wants as JSON. */
import { Array, Predicate } from "effect"
import { lastObjectWith } from "../../domain/review/lastObject.ts"
import type { OperatorRequest, Reply } from "../../services/chat/OperatorModels.ts"

const KEY = "rick_calls"

/** JSON keeps each message on one line, so no text in a result can pose as the user's. */
export const agentPrompt = ({ history, instructions, tools }: OperatorRequest): string =>
  [
    instructions,
    "Use no tools of your own. To call the tools below, end your reply with this JSON, and Rick comes back with the results:",
    `{"${KEY}": [{"tool": "NAME", "arguments": {}}]}`,
    "To answer the user, reply without it.",
    "\n## Tools\n",
    ...tools.map((tool) => JSON.stringify(tool)),
    "\n## The conversation so far, one message a line\n",
    ...history.map((message) => JSON.stringify(message)),
    "\nWrite the assistant's next reply, as plain Markdown."
  ].join("\n")

export const agentReply = (answer: string): Reply => {
  const found = lastObjectWith(KEY, answer)
  if (found === undefined || !Predicate.hasProperty(found.value, KEY)) {
    // Calls that cannot be read go back as one with bad arguments, for the agent to write again.
    const start = answer.search(new RegExp(`\\{\\s*"${KEY}"`))
    return start < 0
      ? { text: answer, calls: [] }
      : { text: "", calls: [{ tool: KEY, arguments: answer.slice(start) }] }
  }
  return {
    text: found.before.replace(/```\w*\s*$/, "") + found.after.replace(/^\s*```/, ""),
    calls: Array.ensure(found.value[KEY]).map((call) => ({
      tool: Predicate.hasProperty(call, "tool") ? String(call.tool) : "",
      arguments: JSON.stringify((Predicate.hasProperty(call, "arguments") && call.arguments) || {})
    }))
  }
}
