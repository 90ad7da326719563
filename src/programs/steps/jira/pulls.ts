/** A ticket's pull requests, and the step that hands on their diffs. */
import { Effect } from "effect"
import type { StoreFailed } from "../../../domain/errors.ts"
import { clip, fenced } from "../../../domain/text.ts"
import type { TrackerFailed } from "../../../domain/tracker/failure.ts"
import type { Ticket, TicketComment } from "../../../domain/tracker/jira.ts"
import { type PullLink, pullLinksIn } from "../../../domain/tracker/pullLinks.ts"
import { shortForm } from "../../../domain/tracker/reference.ts"
import { EventStore } from "../../../services/run/EventStore.ts"
import type { Handler } from "../../../services/run/Handlers.ts"
import { GitHub } from "../../../services/tracker/GitHub.ts"
import { Jira } from "../../../services/tracker/Jira.ts"
import { subjectOf } from "../outside.ts"

export type PullServices = Jira | GitHub | EventStore

const MAX_PULLS = 10
const DIFFS_BUDGET = 90_000

/** The surest come first: those in `asked`, Rick's own and the web links, then those that people mention. */
export const pullsOf = Effect.fnUntraced(function* (
  ticket: Ticket,
  comments: ReadonlyArray<TicketComment>,
  asked: ReadonlyArray<string> = []
): Effect.fn.Return<ReadonlyArray<PullLink>, TrackerFailed | StoreFailed, PullServices> {
  const runs = yield* (yield* EventStore).list({ ticket: ticket.key }, { limit: 200 })
  const webLinks = yield* (yield* Jira).webLinks(ticket.key)
  const texts = [
    ...asked,
    ...runs.items.flatMap((run) => run.pr_url ?? []),
    ...webLinks.map(({ url }) => url),
    ticket.description,
    ...comments.map(({ body }) => body)
  ]
  return pullLinksIn(texts, yield* (yield* GitHub).host)
})

interface Reading {
  readonly name: string
  readonly text?: string
  readonly problem?: string
}

const read = Effect.fnUntraced(
  function* (link: PullLink, budget: number): Effect.fn.Return<Reading, TrackerFailed, GitHub> {
    const github = yield* GitHub
    const name = shortForm(link)
    const { body, state, title } = yield* github.pull(link)
    if (state === "closed") return { name, problem: "It was closed without being merged." }
    const diff = fenced(clip(yield* github.diff(link), budget), "diff")
    return { name, text: `## ${name}: ${title} (${state})\n\n${clip(body, 2000)}\n\n${diff}` }
  },
  // What waiting will not cure is reported, and the ticket has to do.
  (reading, link) =>
    Effect.catchIf(
      reading,
      ({ kind }) => kind !== "transient" && kind !== "limited",
      ({ message }): Effect.Effect<Reading> => Effect.succeed({ name: shortForm(link), problem: message })
    )
)

export const ticketDiffs: Handler<PullServices> = {
  name: "ticket-diffs",
  about: "ticket",
  run: Effect.fnUntraced(function* ({ run: { plan } }) {
    const { key } = yield* subjectOf(plan, "ticket")
    const jira = yield* Jira
    const [ticket, comments] = yield* Effect.all([jira.ticket(key), jira.comments(key)], { concurrency: 2 })
    const links = yield* pullsOf(ticket, comments, [plan.source ?? "", plan.prompt])
    const budget = Math.floor(DIFFS_BUDGET / Math.min(links.length, MAX_PULLS))
    const readings = yield* Effect.forEach(
      links,
      (link, index): Effect.Effect<Reading, TrackerFailed, GitHub> =>
        index < MAX_PULLS
          ? read(link, budget)
          : Effect.succeed({ name: shortForm(link), problem: `Only ${MAX_PULLS} pull requests are read.` }),
      { concurrency: 3 }
    )
    const names = readings.filter(({ text }) => text).map(({ name }) => name)
    const summary = [
      names.length > 0 ? `Read ${names.join(", ")}.` : "Going on from the ticket alone.",
      ...(links.length === 0 ? ["It has no pull request."] : []),
      ...readings.flatMap(({ name, problem }) => (problem ? [`${name} is left out: ${problem}`] : []))
    ].join(" ")
    return { summary, output: [summary, ...readings.flatMap(({ text }) => text ?? [])].join("\n\n") }
  })
}
