/** The `plan-architect` and `estimator` steps, whose outputs are written for people to read. */
import { Effect, Schema } from "effect"
import { Refused } from "../../../domain/errors.ts"
import { readHint } from "../../../domain/review/hint.ts"
import { MaybeText, NonBlankText } from "../../../domain/schemas.ts"
import { plural } from "../../../domain/text.ts"
import { inlined, paragraph, type Spans } from "../../../domain/tracker/markup/document.ts"
import { readMarkdown } from "../../../domain/tracker/markup/fromMarkdown.ts"
import { writeMarkdown } from "../../../domain/tracker/markup/toMarkdown.ts"
import type { EventStore } from "../../../services/run/EventStore.ts"
import { type Handler, type StepContext, StepFailed } from "../../../services/run/Handlers.ts"
import type { Git } from "../../../services/workspace/Git.ts"
import { type AgentServices, askAgent, askForHint, prepareAgent } from "../agent.ts"
import { askFor } from "../askFor.ts"
import { similarRuns } from "./calibration.ts"

const PLAN_FORMAT = `You cannot change files. Your whole answer is published as it is, so give only the plan, in Markdown, with no title and no remarks before or after it. It has three parts, each under a \`##\` heading:

- The approach.
- The tasks, in order, each under a heading such as \`### 1. <title>\`: what changes and in which files, the tasks that it waits for, and how to tell that it is done.
- Risks, assumptions and open questions.`

const NUMBERED_TASK = /^#+ \d+[.)] .*(?:\n(?!#+ ).*)*/gm

/** The whole plan, if its tasks cannot be told apart. */
const tasksIn = (plan: string): string => plan.match(NUMBERED_TASK)?.join("\n") ?? plan

export const planArchitect: Handler<AgentServices> = {
  name: "plan-architect",
  role: "plain",
  persona: "plan-architect",
  needsRepo: true,
  prepare: prepareAgent,
  preflight: ({ base_ref, workflow }) =>
    base_ref === undefined || workflow.steps.some(({ uses }) => uses === "workspace")
      ? Effect.void
      : new Refused({
          message: `${workflow.id} reads your checkout as it is. Check out ${base_ref}, and leave out the base.`
        }),
  hint: askForHint,
  run: Effect.fnUntraced(function* (context) {
    const { text } = yield* askAgent(context, { format: PLAN_FORMAT })
    if (text.trim() === "") return yield* new StepFailed({ message: "The agent gave an empty plan.", transient: true })
    const count = text.match(NUMBERED_TASK)?.length
    return { output: text, summary: count === undefined ? undefined : plural(count, "task") }
  })
}

const POINTS = [1, 2, 3, 5, 8, 13, 21] as const

const Estimates = Schema.Struct({
  estimates: Schema.NonEmptyArray(
    Schema.Struct({ task: NonBlankText, points: Schema.Literals(POINTS), reason: NonBlankText })
  ),
  note: MaybeText
})

const ESTIMATES_FORMAT = `You cannot change files. End your answer with one JSON object, with an entry for each task. Do not add up the points.

{"estimates": [{"task": "<its number and title>", "points": <one of ${POINTS.join(", ")}>, "reason": "<one sentence>"}], "note": "<a sentence or two: what the figures rest on, past runs or the code alone, and what could move them most>"}`

/** Read as a heading, so that the number in front of a task does not start a list. */
const cell = (text: string): Spans => inlined(readMarkdown(`# ${text.replace(/\s+/g, " ")}`))

const render = ({ estimates, note }: typeof Estimates.Type, total: number): string =>
  writeMarkdown([
    { type: "heading", level: 2, spans: cell("Estimates") },
    {
      type: "table",
      rows: [
        ["Task", "Points", "Why"],
        ...estimates.map(({ points, reason, task }) => [task, String(points), reason]),
        ["**Total**", `**${total}**`, ""]
      ].map((row) => row.map(cell))
    },
    ...(note?.trim() ? [paragraph(cell(note))] : [])
  ])

const calibration = Effect.fnUntraced(function* ({ inputs, run, step }: StepContext) {
  const plan = (yield* inputs).filter((input) => step.after.includes(input.step.id)).map(({ text }) => tasksIn(text))
  return { "Similar past runs, and what they really took": yield* similarRuns(run.plan.repo, plan.join("\n")) }
})

export const estimator: Handler<AgentServices | EventStore | Git> = {
  name: "estimator",
  role: "plain",
  persona: "estimator",
  needsRepo: true,
  prepare: prepareAgent,
  hint: Effect.fnUntraced(function* (context) {
    return readHint((yield* askAgent(context, { material: yield* calibration(context) })).text)
  }),
  run: Effect.fnUntraced(function* (context) {
    const answer = yield* askFor(context, {
      key: "estimates",
      schema: Estimates,
      format: ESTIMATES_FORMAT,
      material: yield* calibration(context)
    })
    const total = answer.estimates.reduce((sum, { points }) => sum + points, 0)
    return {
      output: render(answer, total),
      summary: `${plural(total, "point")} in ${plural(answer.estimates.length, "task")}`
    }
  })
}
