/** The `confluence-reader` and `confluence-writer` steps: a page as Markdown, and Rick's one section of it. */
import { Effect, Result, Schema } from "effect"
import { hash } from "node:crypto"
import { redact } from "../../../domain/capture/redact.ts"
import { Refused } from "../../../domain/errors.ts"
import type { Plan } from "../../../domain/run/plan.ts"
import { storageToMarkdown } from "../../../domain/tracker/markup/fromStorage.ts"
import { readSection, replaceSection, withoutSection } from "../../../domain/tracker/markup/section.ts"
import { type Handler, NeedsPerson, StepFailed } from "../../../services/run/Handlers.ts"
import { Confluence } from "../../../services/tracker/Confluence.ts"
import { subjectOf, writeOnce } from "../outside.ts"

const READER = "confluence-reader"
const WRITER = "confluence-writer"

const headingOf = ({ settings }: Plan): string => settings.confluence?.heading ?? "Technical plan"

const withSection = (plan: Plan, storage: string, markdown: string): Result.Result<string, string> =>
  Result.mapError(
    replaceSection(storage, headingOf(plan), markdown),
    (why) => `${why} The setting is \`confluence.heading\`.`
  )

export const confluenceReader: Handler<Confluence> = {
  name: READER,
  role: "plain",
  about: "page",
  run: Effect.fnUntraced(function* ({ run: { plan } }) {
    const { storage, title, url, version } = yield* (yield* Confluence).page((yield* subjectOf(plan, "page")).id)
    const heading = headingOf(plan)
    const writes = plan.workflow.steps.some(({ uses }) => uses === WRITER)
    const earlier = writes ? storageToMarkdown(readSection(storage, heading) ?? "") : ""
    const parts = [
      `# ${title}`,
      url,
      storageToMarkdown(writes ? withoutSection(storage, heading) : storage),
      ...(earlier
        ? ["---", "# The earlier plan", "This is no part of the specification. This run replaces it.", earlier]
        : [])
    ]
    return { output: parts.join("\n\n"), summary: `${title}, version ${version}` }
  })
}

/** Writes the outputs of the steps in its own `after`. */
export const confluenceWriter: Handler<Confluence> = {
  name: WRITER,
  role: "plain",
  about: "page",
  preflight: Effect.fnUntraced(function* (plan) {
    const confluence = yield* Confluence
    const { id } = yield* subjectOf(plan, "page")
    const [{ storage }] = yield* Effect.all([confluence.page(id), confluence.checkEditable(id)], { concurrency: 2 })
    yield* Effect.fromResult(Result.mapError(withSection(plan, storage, ""), (message) => new Refused({ message })))
    const heading = headingOf(plan)
    const reads = plan.workflow.steps.some(({ uses }) => uses === READER)
    if (reads && storageToMarkdown(withoutSection(storage, heading)) === "")
      return yield* new Refused({
        message: `The page has nothing to plan from outside the section "${heading}", which Rick replaces. Add the specification, or change \`confluence.heading\`.`
      })
  }),
  run: Effect.fnUntraced(function* (context) {
    const { plan } = context.run
    const confluence = yield* Confluence
    const { id } = yield* subjectOf(plan, "page")
    const own = (yield* context.inputs).filter(
      ({ step }) => context.step.after.includes(step.id) && step.uses !== READER
    )
    const markdown = redact(own.map(({ text }) => text).join("\n\n"))
    if (markdown.trim() === "")
      return yield* new StepFailed({
        message: "The steps before this one gave nothing to write, so the page is unchanged. Retry from one of them."
      })
    const change = (storage: string): Effect.Effect<string, NeedsPerson> =>
      Effect.fromResult(
        Result.mapError(withSection(plan, storage, markdown), (message) => new NeedsPerson({ message }))
      )
    // A retry from an earlier step brings another text, which is another write.
    const key = `${context.step.id} ${hash("sha256", markdown).slice(0, 16)}`
    const url = yield* writeOnce(context, key, (mark) => ({
      result: Schema.String,
      // `edit` looks for the mark itself.
      find: Effect.undefined,
      act: Effect.map(confluence.edit(id, mark, change), (page) => page.url)
    }))
    return { output: markdown, summary: url }
  })
}
