/** Work on something that has been closed meanwhile goes out only when a person says so. */
import { Effect } from "effect"
import type { TrackerFailed } from "../../../domain/tracker/failure.ts"
import { shortForm } from "../../../domain/tracker/reference.ts"
import type { Destination, Subject } from "../../../domain/tracker/subject.ts"
import type { StepContext } from "../../../services/run/Handlers.ts"
import { GitHub } from "../../../services/tracker/GitHub.ts"
import { Jira } from "../../../services/tracker/Jira.ts"
import { confirm } from "../confirm.ts"

/** Says how it is closed, if it is. */
export const closure = Effect.fnUntraced(function* (
  subject: Subject | undefined
): Effect.fn.Return<string | undefined, TrackerFailed, Jira | GitHub> {
  if (subject === undefined || subject.kind === "page") return undefined
  if (subject.kind === "ticket") {
    const { done, status } = yield* (yield* Jira).ticket(subject.key)
    return done ? `${subject.key} is ${status}` : undefined
  }
  return (yield* (yield* GitHub).issue(subject)).isOpen ? undefined : `${shortForm(subject)} is closed`
})

/** A follow-up goes to the pull request that the earlier run opened. */
const closureOfOwnPull = Effect.fnUntraced(function* (destination: Destination | undefined) {
  if (destination?.pull === undefined || destination.branch === undefined) return undefined
  const { branch, pull } = destination
  const pulls = yield* (yield* GitHub).pullsFrom(pull.repo, `${pull.owner}:${branch}`)
  const [latest] = pulls
  return latest && pulls.every(({ state }) => state !== "open") ? `${shortForm(latest)} is ${latest.state}` : undefined
})

export const stillOpen = Effect.fnUntraced(function* (context: StepContext) {
  const { destination, subject } = context.run.plan
  const closed = (yield* closure(subject)) ?? (yield* closureOfOwnPull(destination))
  if (closed !== undefined)
    yield* confirm(context, "closed", `${closed} now. Cancel the run, or decide to publish all the same.`)
})
