/** The `job` step: one agent call in the caller's own directory, which nothing judges or checkpoints. */
import { Effect } from "effect"
import { type Handler, StepFailed } from "../../services/run/Handlers.ts"
import { Git } from "../../services/workspace/Git.ts"
import { type AgentServices, askAgent, prepareAgent } from "./agent.ts"
import { commandsFor } from "./developer.ts"

/** Empty outside a repository, where a job that was denied a tool therefore counts as having changed nothing. */
const changesIn = (directory: string): Effect.Effect<string, never, Git> =>
  Git.use((git) =>
    Effect.all([
      git(directory, ["--no-optional-locks", "status", "--porcelain", "-uall"]),
      git(directory, ["diff-files", "-p"])
    ])
  ).pipe(Effect.match({ onSuccess: (parts) => parts.join(), onFailure: () => "" }))

export const job: Handler<AgentServices | Git> = {
  name: "job",
  role: "plain",
  persona: "advisor",
  prepare: prepareAgent,
  run: Effect.fnUntraced(function* (context) {
    const { job: asked, settings } = context.run.plan
    if (asked?.access !== "edit" || asked.work_dir === undefined) {
      const { text } = yield* askAgent(context)
      return text.trim() === "" ? yield* new StepFailed({ message: "The agent gave no answer." }) : { output: text }
    }
    const before = yield* changesIn(asked.work_dir)
    const { denied, text } = yield* askAgent(context, { commands: commandsFor(settings) })
    if (denied.length === 0 || before !== (yield* changesIn(asked.work_dir))) return { output: text }
    return yield* new StepFailed({ message: `git shows no change, and these were denied: ${denied.join("; ")}.` })
  })
}
