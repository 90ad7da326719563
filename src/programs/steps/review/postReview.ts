/** The `post-review` step: one review on the pull request, which neither approves nor blocks it. */
import { Effect, Schema } from "effect"
import { composeReview, type Draft } from "../../../domain/review/pullReview.ts"
import type { StepState } from "../../../domain/run/run.ts"
import { shortId } from "../../../domain/text.ts"
import type { TrackerFailed } from "../../../domain/tracker/failure.ts"
import type { NewReview, Pull } from "../../../domain/tracker/github.ts"
import { hidden } from "../../../domain/tracker/postedText.ts"
import { shortForm } from "../../../domain/tracker/reference.ts"
import { type Handler, type StepContext, StepFailed } from "../../../services/run/Handlers.ts"
import { GitHub } from "../../../services/tracker/GitHub.ts"
import type { Git } from "../../../services/workspace/Git.ts"
import { confirm } from "../confirm.ts"
import { subjectOf, writeOnce } from "../outside.ts"
import { patchOf } from "./pullWorkspace.ts"
import { consolidator, counted, reviewersIn } from "./reviewers.ts"

const isRefusal = ({ kind }: TrackerFailed): boolean => kind === "invalid"

const send = Effect.fnUntraced(function* (context: StepContext, pull: Pull, draft: Draft) {
  const github = yield* GitHub
  const inline = composeReview(draft, yield* patchOf(context))
  const plain = composeReview(draft, [])
  const fallbacks: ReadonlyArray<NewReview> = [
    ...(inline.comments.length > 0 ? [plain] : []),
    // After a force-push, the commit that was reviewed is no longer one of the pull request's.
    ...(draft.latest === draft.commit ? [] : [{ ...plain, commit: draft.latest }])
  ]
  return yield* fallbacks.reduce(
    (sent, next) =>
      Effect.catchIf(sent, isRefusal, ({ message }) =>
        Effect.andThen(context.log(`${message}\nTrying without inline comments.`), github.createReview(pull, next))
      ),
    github.createReview(pull, inline)
  )
})

const namesOf = (steps: ReadonlyArray<StepState>): ReadonlyArray<string> =>
  steps.map(({ id }) => id.replace(/^review-/, ""))

export const postReview: Handler<GitHub | Git> = {
  name: "post-review",
  role: "plain",
  needs: consolidator.name,
  run: Effect.fnUntraced(function* (context) {
    const github = yield* GitHub
    const subject = yield* subjectOf(context.run.plan, "pull")
    const verdict = context.run.steps.find(({ uses }) => uses === consolidator.name)?.verdict
    if (verdict === undefined)
      return yield* new StepFailed({ message: "The consolidator was skipped, so there is no review. Retry from it." })
    const { findings, summary } = verdict
    const { answered, failed } = reviewersIn(context.run)
    const review = { summary, findings, commit: subject.head, answered: namesOf(answered), failed: namesOf(failed) }

    const url = yield* writeOnce(context, "review", (mark) => ({
      result: Schema.String,
      find: Effect.map(github.reviews(subject), (all) => all.find(({ body }) => body.includes(hidden(mark)))?.url),
      act: Effect.gen(function* () {
        const pull = yield* github.pull(subject)
        if (pull.state !== "open") {
          yield* confirm(
            context,
            "closed",
            `${shortForm(pull)} is now ${pull.state}, so the review is not posted. Drop it with \`rick cancel ${shortId(context.run.id)}\`, or decide to post it all the same.`
          )
        }
        return (yield* send(context, pull, { ...review, latest: pull.head.sha, mark })).url
      })
    }))
    return { summary: `${counted(findings)}: ${url}` }
  })
}
