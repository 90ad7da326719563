/** Breaks work into an epic and its tasks. */
import { Effect, Schema } from "effect"
import { maybe } from "../../../domain/schemas.ts"
import { shortId } from "../../../domain/text.ts"
import { Breakdown, inFull, keeping, MAX_TASKS, outline, problemIn } from "../../../domain/tracker/breakdown.ts"
import { Hint } from "../../../domain/review/hint.ts"
import type { Handler, StepContext } from "../../../services/run/Handlers.ts"
import type { Jira } from "../../../services/tracker/Jira.ts"
import { type AgentServices, prepareAgent } from "../agent.ts"
import { askFor } from "../askFor.ts"
import { latestProposal, madeSoFar, propose } from "./proposals.ts"

export const PROJECT_MANAGER = "project-manager"

const FORMAT = `You cannot change files, and you create no ticket yourself. End your answer with one JSON object:

{"epic": {"summary": "<one line>", "description": "<Markdown>"}, "tasks": [{"id": "<a short id of your choice>", "summary": "<one line>", "description": "<Markdown that ends with the acceptance criteria>", "points": <a number, or null>, "blocked_by": ["<the id of a task that must be finished first>"]}], "confidence": <from 0 to 1: that these are the right tickets>, "blockers": ["<a question that only a person can answer; usually there are none>"]}

Give at most ${MAX_TASKS} tasks, each with its own summary, and no cycle among them.`

const REVISE =
  "A person has approved the tickets above, and then given guidance. Change what the guidance asks for, and repeat the rest word for word."
const KEEP =
  "The tickets marked as existing are in Jira already and cannot be changed. Keep each in your answer, with exactly its summary and what blocks it."

const Answer = Schema.Struct({
  ...Breakdown.fields,
  confidence: maybe(Hint.fields.confidence),
  blockers: maybe(Hint.fields.blockers)
})

const breakDown = Effect.fnUntraced(function* (context: StepContext, approved?: Breakdown) {
  const made = yield* madeSoFar(context)
  const earlier = approved ?? (made && (yield* latestProposal(context.run)))
  // The hint is the breakdown itself, so the agent is not asked in the usual form of a hint.
  const answer = yield* askFor(
    { ...context, step: { ...context.step, hint: false, intention: undefined } },
    {
      key: "tasks",
      schema: Answer.check(Schema.makeFilter((said) => problemIn(said, made))),
      material: earlier && { "The tickets so far": inFull(earlier, made) },
      format: [approved && REVISE, made && KEEP, FORMAT].filter(Boolean).join("\n\n")
    }
  )
  return { answer, made, breakdown: yield* propose(context, keeping(answer, made)) }
})

export const projectManager: Handler<AgentServices | Jira> = {
  name: PROJECT_MANAGER,
  persona: PROJECT_MANAGER,
  prepare: prepareAgent,
  hint: Effect.fnUntraced(function* (context) {
    const { answer, breakdown, made } = yield* breakDown(context)
    yield* context.log(inFull(breakdown, made))
    return {
      confidence: answer.confidence ?? 0,
      plan: `${outline(breakdown, made)}\n\nTheir descriptions are in \`rick logs ${shortId(context.run.id)} ${context.step.id}\`.`,
      blockers: answer.blockers ?? []
    }
  }),
  run: Effect.fnUntraced(function* (context) {
    const approved = context.step.intention && (yield* latestProposal(context.run))
    // What a person approved without a word is made as it stands.
    const { breakdown, made } =
      approved?.guided === context.run.guidance.length
        ? { breakdown: approved, made: yield* madeSoFar(context) }
        : yield* breakDown(context, approved)
    return {
      output: inFull(breakdown, made),
      summary: `Tasks for "${breakdown.epic.summary}": ${breakdown.tasks.length}`
    }
  })
}
