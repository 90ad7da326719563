/** The steps of `pr-feedback`: read what reviewers said, decide what each remark needs, and answer each. */
import { Effect, Schema } from "effect"
import { Refused } from "../../../domain/errors.ts"
import type { Plan } from "../../../domain/run/plan.ts"
import { NonBlankText } from "../../../domain/schemas.ts"
import { plural, shortId } from "../../../domain/text.ts"
import { describeRemarks, openRemarks, readNote, remarksIn } from "../../../domain/tracker/describe.ts"
import type { Comment } from "../../../domain/tracker/github.ts"
import { hidden, inert } from "../../../domain/tracker/postedText.ts"
import { shortForm } from "../../../domain/tracker/reference.ts"
import { downstream, upstream } from "../../../domain/workflow/graph.ts"
import { makesCommit } from "../../../domain/workflow/definition.ts"
import type { Handler, StepContext } from "../../../services/run/Handlers.ts"
import { GitHub } from "../../../services/tracker/GitHub.ts"
import { prepareAgent } from "../agent.ts"
import { askFor } from "../askFor.ts"
import { changeIn } from "../judge.ts"
import { subjectOf, writeOnce } from "../outside.ts"
import type { StepServices } from "../services.ts"
import { workplaceOf } from "../site.ts"

const THREADS = "pr-threads"
const REPLIER = "pr-replier"

const readRemarks = Effect.fnUntraced(function* (plan: Plan) {
  const subject = yield* subjectOf(plan, "pull")
  const github = yield* GitHub
  const { comments, viewer, ...all } = yield* Effect.all(
    {
      threads: github.threads(subject),
      reviews: github.reviews(subject),
      comments: github.comments(subject),
      viewer: github.viewer
    },
    { concurrency: 4 }
  )
  const pull = yield* github.pull(subject)
  return { pull, remarks: openRemarks(all, comments, [viewer, pull.author.login]) }
})

const outputOf = (context: StepContext, handler: string): Effect.Effect<string, { readonly message: string }> =>
  Effect.map(context.inputs, (inputs) => inputs.findLast(({ step }) => step.uses === handler)?.text ?? "")

const Id = Schema.Union([Schema.Int, Schema.FiniteFromString])

const oneForEach = (
  ids: ReadonlyArray<number>
): ReturnType<typeof Schema.makeFilter<ReadonlyArray<{ readonly id: number }>>> =>
  Schema.makeFilter((items) =>
    items.length === ids.length && ids.every((id) => items.some((item) => item.id === id))
      ? undefined
      : `Give exactly one entry for each of these ids: ${ids.join(", ")}`
  )

export const prThreads: Handler<GitHub> = {
  name: THREADS,
  role: "plain",
  about: "pull",
  task: "Deal with the reviewers' open remarks on this pull request. Its commits are already in the files.",
  preflight: Effect.fnUntraced(function* (plan) {
    if (plan.follows !== undefined) return
    const { pull, remarks } = yield* readRemarks(plan)
    if (remarks.threads.length + remarks.reviews.length > 0) return
    return yield* new Refused({
      message: `${shortForm(pull)} has no unresolved, unanswered remark from its author or the project's members. There is nothing to do.`
    })
  }),
  run: Effect.fnUntraced(function* ({ run }) {
    const { remarks } = yield* readRemarks(run.plan)
    return {
      output: describeRemarks(remarks),
      summary: plural(remarks.threads.length + remarks.reviews.length, "open remark")
    }
  })
}

const Need = Schema.Struct({ id: Id, needs: Schema.Literals(["change", "answer"]), detail: NonBlankText })

const ANALYSIS_FORMAT = `You cannot change files. End your answer with one JSON object that has an entry for every remark:

{"remarks": [{"id": <its number>, "needs": "<change or answer>", "detail": "<what to change and where, or what the answer is>"}]}`

export const feedbackAnalyzer: Handler<StepServices> = {
  name: "feedback-analyzer",
  role: "plain",
  persona: "feedback-analyzer",
  needs: THREADS,
  prepare: prepareAgent,
  run: Effect.fnUntraced(function* (context) {
    const { guidance, plan, steps } = context.run
    const ids = remarksIn(yield* outputOf(context, THREADS))
    const schema = Schema.Struct({ remarks: Schema.Array(Need).check(oneForEach(ids)) })
    yield* workplaceOf(context)
    const { remarks } =
      ids.length === 0 ? { remarks: [] } : yield* askFor(context, { key: "remarks", schema, format: ANALYSIS_FORMAT })
    const changes = remarks.filter(({ needs }) => needs === "change").length
    const later = downstream(steps, [context.step.id])
    const work = steps
      .filter(({ uses }) => uses === REPLIER)
      .flatMap(({ id }) => [...upstream(steps, id)].filter((each) => later.has(each)))
    const isIdle = changes === 0 && plan.follows === undefined && guidance.length === 0
    return {
      output: remarks
        .map(
          ({ detail, id, needs }) =>
            `Remark ${id} needs ${needs === "change" ? "a change" : "only an answer"}: ${detail}`
        )
        .join("\n\n"),
      summary: `${changes} of ${plural(remarks.length, "remark")} to act on`,
      skip: isIdle ? { steps: work, reason: "No remark needs a change." } : undefined
    }
  })
}

const Reply = Schema.Struct({ id: Id, reply: NonBlankText })
const Replies = Schema.fromJsonString(Schema.Array(Reply))

const REPLY_FORMAT = `You cannot change files. End your answer with one JSON object that has an entry for every remark:

{"replies": [{"id": <its number>, "reply": "<Markdown>"}]}`

export const prReplier: Handler<StepServices> = {
  name: REPLIER,
  role: "plain",
  persona: REPLIER,
  needs: THREADS,
  prepare: prepareAgent,
  run: Effect.fnUntraced(function* (context) {
    const ids = remarksIn(yield* outputOf(context, THREADS))
    if (ids.length === 0) return { output: "[]", summary: "Nothing to answer" }
    const site = yield* workplaceOf(context)
    const { replies } = yield* askFor(context, {
      key: "replies",
      schema: Schema.Struct({ replies: Schema.Array(Reply).check(oneForEach(ids)) }),
      format: REPLY_FORMAT,
      ...(context.run.commit
        ? { change: yield* changeIn(site, undefined) }
        : { material: { "The change": "No file was changed." } })
    })
    return { output: JSON.stringify(replies, undefined, 2), summary: plural(replies.length, "answer") }
  })
}

export const postReplies: Handler<GitHub> = {
  name: "post-replies",
  role: "plain",
  about: "pull",
  needs: REPLIER,
  preflight: ({ destination, workflow }) =>
    destination || !makesCommit(workflow)
      ? Effect.void
      : new Refused({ message: "The replies would describe a commit that is never pushed. Remove `publish: none`." }),
  run: Effect.fnUntraced(function* (context) {
    const { plan, published } = context.run
    const subject = yield* subjectOf(plan, "pull")
    const github = yield* GitHub
    const replies = yield* Schema.decodeEffect(Replies)(yield* outputOf(context, REPLIER))
    const [threads, reviews] = yield* Effect.all([github.threads(subject), github.reviews(subject)], { concurrency: 2 })
    const read = yield* outputOf(context, THREADS)
    let posted = 0
    for (const { id, reply } of replies) {
      const thread = threads.find(({ comments }) => comments[0]?.id === id)
      const review = thread ? undefined : reviews.find((each) => each.id === id)
      // A remark that has been deleted since needs no answer.
      if (!thread && !review) continue
      yield* writeOnce(context, `reply:${id}`, (mark) => {
        const footer = `<sub>Rick${published ? `, after pushing ${shortId(published.commit)}` : ""}</sub>`
        const body = [
          review && `On [this review](${review.url}):`,
          inert(reply),
          footer,
          readNote(read, id),
          hidden(mark)
        ]
          .filter(Boolean)
          .join("\n\n")
        const marked = (comments: ReadonlyArray<Comment>): number | undefined =>
          comments.find((each) => each.body.includes(mark))?.id
        return {
          result: Schema.Int,
          find: thread ? Effect.succeed(marked(thread.comments)) : Effect.map(github.comments(subject), marked),
          act: Effect.map(
            thread ? github.reply(subject, id, body) : github.comment(subject, body),
            (comment) => comment.id
          )
        }
      })
      posted++
    }
    return { summary: `${plural(posted, "answer")} on ${subject.url}` }
  })
}
