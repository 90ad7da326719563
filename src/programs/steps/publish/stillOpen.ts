/** Work on something that has been closed meanwhile goes out only when a person says so. */
import { Effect, Schema } from "effect"
import type { TrackerFailed } from "../../../domain/tracker/failure.ts"
import { shortForm } from "../../../domain/tracker/reference.ts"
import type { Subject } from "../../../domain/tracker/subject.ts"
import { NeedsPerson, type StepContext } from "../../../services/run/Handlers.ts"
import { GitHub } from "../../../services/tracker/GitHub.ts"
import { Jira } from "../../../services/tracker/Jira.ts"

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

export const stillOpen = Effect.fnUntraced(function* (context: StepContext) {
  const closed = yield* closure(context.run.plan.subject)
  if (closed === undefined) return
  // A command from a person since it was first noticed is the answer. A restart is not.
  const commands = context.run.commands.length
  const noticed = yield* context.once("closed", {
    result: Schema.Int,
    find: Effect.undefined,
    act: Effect.succeed(commands)
  })
  if (commands === noticed)
    return yield* new NeedsPerson({ message: `${closed} now. Cancel the run, or decide to publish all the same.` })
})
