/** Moving a ticket to a status, by whichever transition leads there. */
import { Effect, Schema } from "effect"
import { headline } from "../../../domain/text.ts"
import type { TrackerFailed } from "../../../domain/tracker/failure.ts"
import { choicesOf, OnScreen } from "./fields.ts"
import { invalid, sameName, type Session, toTicket } from "./session.ts"
import { readTicket } from "./tickets.ts"

const Transitions = Schema.Struct({
  transitions: Schema.Array(
    Schema.Struct({
      id: Schema.String,
      to: Schema.Struct({ name: Schema.String }),
      fields: Schema.optional(Schema.Record(Schema.String, OnScreen))
    })
  )
})

export const moveTicket = Effect.fnUntraced(function* (
  session: Session,
  asked: string,
  status: string
): Effect.fn.Return<void, TrackerFailed> {
  const { key, status: now } = yield* readTicket(session, asked)
  if (sameName(now, status)) return
  const request = toTicket(key, "/transitions")
  const { transitions } = yield* session.json({ ...request, query: { expand: "transitions.fields" } }, Transitions)
  const transition = transitions.find(({ to }) => sameName(to.name, status))
  if (transition === undefined) {
    const open = [...new Set(transitions.map(({ to }) => to.name))]
    const advice =
      open.length > 0
        ? `Choose from: ${open.join(", ")}.`
        : `Check that the account of ${session.site.settings.token} has the permission Transition Issues.`
    return yield* invalid(`${key} cannot move from "${now}" to "${headline(status)}". ${advice}`)
  }

  // Many workflows ask how a ticket was resolved. Any other required field is left for Jira to name in its refusal.
  const { resolution } = transition.fields ?? {}
  const choices = resolution?.required && !resolution.hasDefaultValue ? choicesOf(resolution) : []
  const name = choices.find((it) => sameName(it, status)) ?? choices.find((it) => /^(done|fixed)$/i.test(it))
  const body = { transition: { id: transition.id }, ...(name && { fields: { resolution: { name } } }) }
  yield* session.send({ ...request, method: "POST", body })
})
