/** The `publisher` step: pushes the commit, and opens its pull request. */
import { Effect, Schema } from "effect"
import { shortId } from "../../../domain/text.ts"
import { hidden } from "../../../domain/tracker/postedText.ts"
import { pullBody, pullTitle } from "../../../domain/tracker/pullBody.ts"
import type { Destination } from "../../../domain/tracker/subject.ts"
import { PUBLISHER } from "../../../domain/workflow/publishing.ts"
import { type Handler, type StepContext, StepFailed } from "../../../services/run/Handlers.ts"
import { GitHub } from "../../../services/tracker/GitHub.ts"
import { Git } from "../../../services/workspace/Git.ts"
import { writeOnce } from "../outside.ts"
import type { StepServices } from "../services.ts"
import { workplaceOf } from "../site.ts"
import { linkLatePull } from "../tickets/context.ts"
import { catchUp } from "./catchUp.ts"
import { findPush, push, type Push } from "./push.ts"
import { stillOpen } from "./stillOpen.ts"

const openPull = Effect.fnUntraced(function* (
  context: StepContext,
  { commit, destination, site }: Push,
  { draft, owner, repo }: NonNullable<Destination["pull"]>,
  branch: string
) {
  const github = yield* GitHub
  const head = repo.startsWith(`${owner}/`) ? branch : `${owner}:${branch}`
  const subject = yield* (yield* Git)(site.repo.git_dir, ["log", "-1", "--no-show-signature", "--format=%s", commit])
  const account = (yield* context.inputs).findLast(({ step }) => step.role === "edit")?.text ?? ""
  const title = pullTitle(context.run, subject)
  return yield* writeOnce(context, "pull-request", (mark) => ({
    result: Schema.String,
    find: Effect.map(github.pullsFrom(repo, head), (pulls) => pulls.find(({ body }) => body.includes(mark))?.url),
    act: Effect.map(
      github.createPull({
        repo,
        head,
        base: destination.base.branch,
        draft,
        title,
        body: `${pullBody(context.run, account)}\n\n${hidden(mark)}`
      }),
      ({ url }) => url
    )
  }))
})

export const publisher: Handler<StepServices> = {
  name: PUBLISHER,
  role: "plain",
  needs: "committer",
  run: Effect.fnUntraced(function* (context) {
    const { commit: made, effects, id, plan } = context.run
    const { destination } = plan
    if (made === undefined || destination === undefined)
      return yield* new StepFailed({ message: "The run has no commit to publish." })
    const { commit } = made
    const site = yield* workplaceOf(context)
    const what = {
      site,
      destination,
      commit,
      names: [...new Set([made.branch, `${made.branch}-${shortId(id)}`, `rick-${id}`])]
    }
    const key = `push:${destination.remote}:${commit}`
    const find = yield* Effect.cached(findPush(what))
    if (effects.get(key)?.result === undefined && (!effects.has(key) || (yield* find) === undefined)) {
      yield* stillOpen(context)
      const moved = yield* catchUp(context, site, destination, commit)
      if (moved) return moved
    } else if (destination.pull && !effects.has("pull-request")) yield* stillOpen(context)

    const branch = yield* context.once(key, { result: Schema.String, find, act: push(context, what) })
    const pr_url = destination.pull && (yield* openPull(context, what, destination.pull, branch))
    const unlinked = pr_url === undefined ? "" : yield* linkLatePull(context, pr_url)
    return {
      published: { branch, commit, pr_url },
      output: `Commit ${commit} was pushed to ${branch}.${pr_url === undefined ? "" : ` Pull request: ${pr_url}`}`,
      summary: (pr_url ?? `Pushed to ${branch}`) + unlinked
    }
  })
}
