/** Test scenarios for a ticket: the step that thinks of them, and the step that puts them in Jira. */
import { Effect, Schema } from "effect"
import { Refused } from "../../../domain/errors.ts"
import { NonBlankText } from "../../../domain/schemas.ts"
import type { TrackerFailed } from "../../../domain/tracker/failure.ts"
import { projectOf } from "../../../domain/tracker/reference.ts"
import type { Handler } from "../../../services/run/Handlers.ts"
import { Jira } from "../../../services/tracker/Jira.ts"
import { type AgentServices, prepareAgent } from "../agent.ts"
import { askFor } from "../askFor.ts"
import { subjectOf, writeOnce } from "../outside.ts"

const QA_ANALYZER = "qa-analyzer"

/** Jira takes 32,767 characters, markup included. */
const LONGEST = 16_000

const FORMAT = `You cannot change files. End your answer with one JSON object, whose texts are Markdown and come to less than ${LONGEST} characters:

{"overview": "<what to test, and what to prepare first>", "scenarios": [{"title": "<one line>", "steps": ["<one action>"], "expected": "<what the tester then sees>"}]}`

const Scenarios = Schema.Struct({
  overview: Schema.optional(Schema.String),
  scenarios: Schema.NonEmptyArray(
    Schema.Struct({ title: NonBlankText, steps: Schema.NonEmptyArray(NonBlankText), expected: NonBlankText })
  )
})

const render = ({ overview = "", scenarios }: typeof Scenarios.Type): string =>
  [
    overview,
    ...scenarios.flatMap(({ expected, steps, title }, index) => [
      `### ${index + 1}. ${title.trim().replace(/\s+/g, " ")}`,
      steps.map((step, at) => `${at + 1}. ${step.trim().replaceAll("\n", "\n    ")}`).join("\n"),
      `→ ${expected.trim()}`
    ])
  ]
    .join("\n\n")
    .trim()

const Fitting = Scenarios.check(
  Schema.makeFilter((said) => render(said).length <= LONGEST || `It has over ${LONGEST} characters. Shorten it.`)
)

export const qaAnalyzer: Handler<AgentServices> = {
  name: QA_ANALYZER,
  persona: QA_ANALYZER,
  prepare: prepareAgent,
  run: (context) =>
    Effect.map(askFor(context, { key: "scenarios", schema: Fitting, format: FORMAT }), (said) => ({
      output: render(said),
      summary: `Scenarios: ${said.scenarios.length}`
    }))
}

const isBlank = (value: Schema.Json): boolean => value === null || (typeof value === "string" && value.trim() === "")

export const qaJiraWriter: Handler<Jira> = {
  name: "qa-jira-writer",
  about: "ticket",

  preflight: Effect.fnUntraced(function* (plan) {
    const { key } = yield* subjectOf(plan, "ticket")
    const jira = yield* Jira
    const field = plan.settings.jira?.qa_field
    yield* jira.check(projectOf(key), field === undefined ? ["ADD_COMMENTS"] : ["ADD_COMMENTS", "EDIT_ISSUES"])
    if (field === undefined) return
    yield* Effect.mapError(jira.field(key, field), ({ message }) => ({
      message: `${message} See the setting \`jira.qa_field\`.`
    }))
  }),

  run: Effect.fnUntraced(function* (context) {
    const { plan } = context.run
    const { key, url } = yield* subjectOf(plan, "ticket")
    const scenarios = (yield* context.inputs).findLast(({ step }) => step.uses === QA_ANALYZER)?.text
    if (scenarios === undefined)
      return yield* new Refused({ message: `There are no scenarios to write. Run ${QA_ANALYZER} before this step.` })
    const jira = yield* Jira
    const field = plan.settings.jira?.qa_field
    const inField = `in the field ${field}`

    const where = yield* writeOnce(context, "scenarios", (mark) => {
      const comment = (why = ""): Effect.Effect<string, TrackerFailed> =>
        Effect.as(jira.comment(key, scenarios, mark), `in a comment${why}`)
      return {
        result: Schema.String,
        find: Effect.gen(function* () {
          if (field !== undefined && JSON.stringify(yield* jira.field(key, field)).includes(mark)) return inField
          return (yield* jira.findComment(key, mark)) && "in a comment"
        }),
        act: Effect.gen(function* () {
          if (field === undefined) return yield* comment()
          // Adding to it would send a person's images and mentions through Markdown, which does not keep them all.
          if (!isBlank(yield* jira.field(key, field))) return yield* comment(`, since ${field} already holds text`)
          return yield* jira.update(key, { [field]: `${scenarios}\n\n\`${mark}\`` }).pipe(
            Effect.as(inField),
            Effect.catchIf(
              ({ kind }) => kind === "invalid",
              ({ message }) => Effect.andThen(context.log(message), comment(`, since ${field} did not take them`))
            )
          )
        })
      }
    })
    return { output: `${url} has the scenarios ${where}` }
  })
}
