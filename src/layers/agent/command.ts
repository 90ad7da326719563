/** Any program as an agent: the prompt on stdin, the answer on stdout, and failure as a non-zero exit. */
import { Effect } from "effect"
import { unknownUsage } from "../../domain/agent/usage.ts"
import { excerpt } from "../../domain/review/excerpt.ts"
import { AgentFailed } from "../../services/agent/Backends.ts"
import type { AgentCli, AgentEvent, Decoder } from "./agentCli.ts"

const decoder = (): Decoder => {
  const answer: Array<string> = []
  return {
    line: (line, from): ReadonlyArray<AgentEvent> => {
      if (from === "stderr") return [{ type: "activity", text: line }]
      return answer.push(line) === 1 ? [{ type: "usage", usage: unknownUsage }] : []
    },
    exit: ({ code, stderr }) =>
      code === 0
        ? answer.join("\n")
        : new AgentFailed({
            kind: "crash",
            message: `The agent exited with ${code}: ${excerpt(stderr || answer.join("\n"), 2000) || "no output"}`
          })
  }
}

export const commandCli = (args: ReadonlyArray<string>): AgentCli => ({
  reportsProgress: false,
  launch: () => Effect.sync(() => ({ args, decoder: decoder() }))
})
