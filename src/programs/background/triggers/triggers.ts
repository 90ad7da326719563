/** Starts runs for the tickets that a JQL query or a GitHub label picks, and for failing checks. */
import { Effect } from "effect"
import type { Caller } from "../../../domain/api/runs.ts"
import type { TicketStart } from "../../../domain/api/waves.ts"
import type { RickError } from "../../../domain/errors.ts"
import type { Triggers } from "../../../domain/settings/triggers.ts"
import { shortForm } from "../../../domain/tracker/reference.ts"
import { Api } from "../../../services/system/Api.ts"
import { GitHub } from "../../../services/tracker/GitHub.ts"
import { Jira } from "../../../services/tracker/Jira.ts"
import { fixFailingPulls } from "./ciFix.ts"
import { poller, roomFor, type Round } from "./poller.ts"

const PAGE = 100
const MOST_PAGES = 20

/** Starts them in order, for as long as there is room. Returns the room that is left. */
const startSome = Effect.fnUntraced(function* ({ attempt }: Round, room: number, tickets: ReadonlyArray<TicketStart>) {
  const api = yield* Api
  const start = Effect.fnUntraced(function* (ticket: TicketStart) {
    const { detail, outcome, workflow_id } = yield* api.startTicket(ticket)
    if (outcome === "refused") return yield* Effect.fail({ message: detail ?? outcome })
    return outcome === "started" ? (workflow_id ?? undefined) : undefined
  })
  let left = room
  for (const each of tickets)
    if (left > 0 && (yield* attempt(each.dag ? `${each.dag} for ${each.ticket}` : each.ticket, start(each)))) left--
  return left
})

const pollJira = Effect.fnUntraced(function* (caller: Caller, round: Round, { jql, ...how }: Triggers["jira"][number]) {
  const jira = yield* Jira
  let room = yield* roomFor("jira", round.triggers)
  let cursor: string | undefined
  for (let pages = 0; room > 0 && pages < MOST_PAGES; pages++) {
    const page = yield* jira.search(jql, { limit: PAGE, cursor })
    const tickets = page.items.map(({ key }) => ({ ...caller, ...how, ticket: key }))
    room = yield* startSome(round, room, tickets)
    cursor = page.cursor
    if (cursor === undefined) return
  }
})

const pollLabel = Effect.fnUntraced(function* (
  caller: Caller,
  round: Round,
  { issues, label, ...how }: Triggers["github"][number]
) {
  const room = yield* roomFor("gh", round.triggers)
  if (room <= 0) return
  const tickets = (yield* (yield* GitHub).labelled(issues, label))
    .toSorted((a, b) => a.number - b.number)
    .map((issue) => ({ ...caller, ...how, ticket: shortForm(issue) }))
  yield* startSome(round, room, tickets)
})

type TriggerServices = Effect.Services<ReturnType<typeof pollJira | typeof pollLabel | typeof fixFailingPulls>>

export const runTriggers = Effect.fnUntraced(function* (caller: Caller) {
  const settled = new Set<string>()
  const jira = poller("Jira", (round) => round.triggers.jira.map((each) => pollJira(caller, round, each)))
  const github = poller("GitHub", (round): ReadonlyArray<Effect.Effect<void, RickError, TriggerServices>> => [
    ...round.triggers.github.map((each) => pollLabel(caller, round, each)),
    ...(round.triggers.ci_fix ? [fixFailingPulls(caller, settled, round)] : [])
  ])
  yield* Effect.all([jira, github], { concurrency: 2 })
})
