/** The `developer` step: an agent edits the workspace, and whatever it leaves there is checkpointed. */
import { Effect } from "effect"
import { disputesIn } from "../../domain/review/ledger.ts"
import { failing } from "../../domain/review/verdict.ts"
import type { RunSettings } from "../../domain/settings/settings.ts"
import type { Handler, StepContext, StepError, StepResult } from "../../services/run/Handlers.ts"
import { Workspaces } from "../../services/workspace/Workspaces.ts"
import { type AgentServices, type Answer, askAgent, askForHint, prepareAgent } from "./agent.ts"
import { keepConversation, keptConversation } from "./conversation.ts"
import { type Workplace, workplaceOf } from "./site.ts"

const READ_ONLY_GIT = ["status", "diff", "log", "show", "blame", "ls-files"].map((command) => `git ${command}`)

export const commandsFor = ({ allow, checks = {} }: RunSettings): ReadonlyArray<string> => [
  ...new Set([...Object.values(checks), ...allow, ...READ_ONLY_GIT])
]

/** Checkpoints what the agent left, and fails the attempt if that cannot be used. */
const takeWork = Effect.fnUntraced(function* (
  { step }: StepContext,
  site: Workplace,
  { denied, text }: Answer
): Effect.fn.Return<StepResult & { readonly tree: string }, StepError, Workspaces> {
  const workspaces = yield* Workspaces
  const checkpoint = workspaces.checkpoint(site, step)
  const tree = yield* checkpoint
  const unsaved = yield* workspaces.unsaved(site)
  if (unsaved.length > 0) {
    const description = `${unsaved.slice(0, 20).join(", ")}: a commit cannot hold a nested git repository (delete its .git), edits inside a submodule, or a name that is not UTF-8.`
    return { output: text, tree, verdict: failing("Some files cannot be committed", description) }
  }
  if (tree === site.tree && denied.length > 0 && step.owesWork) {
    const description = `These were not permitted: ${denied.join("; ")}. Do the task with the commands that you may run.`
    return { output: text, tree, verdict: failing("Nothing was changed, because tools were denied", description) }
  }
  return yield* workspaces.updateDependencies(site, site.tree, tree).pipe(
    Effect.flatMap((updated) => (updated ? checkpoint : Effect.succeed(tree))),
    Effect.map((latest) => ({ output: text, tree: latest, disputes: disputesIn(text) })),
    Effect.catchTag("SetupFailed", ({ message }) =>
      Effect.map(checkpoint, (latest) => ({
        output: text,
        tree: latest,
        verdict: failing("The dependencies no longer install", message)
      }))
    )
  )
})

export const developer: Handler<AgentServices | Workspaces> = {
  name: "developer",
  role: "edit",
  persona: "developer",
  needs: "workspace",
  prepare: prepareAgent,
  hint: (context) => Effect.andThen(workplaceOf(context), askForHint(context)),
  run: Effect.fnUntraced(function* (context) {
    const site = yield* workplaceOf(context)
    const workspaces = yield* Workspaces
    const question = { commands: commandsFor(site.settings), earlier: keptConversation(context) }

    // Work that was cut short is kept too.
    const answer = yield* Effect.onError(askAgent(context, question), () =>
      Effect.catch(workspaces.checkpoint(site, context.step), Effect.logWarning)
    )
    const result = yield* takeWork(context, site, answer)
    if (answer.conversation) yield* keepConversation(context, answer.conversation, result.tree)
    return result
  })
}
