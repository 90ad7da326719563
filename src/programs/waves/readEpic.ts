/** Reads an epic's children, and what blocks them, from Jira or GitHub. */
import { Effect } from "effect"
import { redact } from "../../domain/capture/redact.ts"
import { Refused } from "../../domain/errors.ts"
import { headline } from "../../domain/text.ts"
import type { TrackerFailed } from "../../domain/tracker/failure.ts"
import type { Issue, Numbered } from "../../domain/tracker/github.ts"
import type { Ticket, TicketLink } from "../../domain/tracker/jira.ts"
import { readReference, shortForm } from "../../domain/tracker/reference.ts"
import { checkSite } from "../../domain/tracker/site.ts"
import type { Epic, Item } from "../../domain/tracker/waves.ts"
import { GitHub } from "../../services/tracker/GitHub.ts"
import { Jira } from "../../services/tracker/Jira.ts"

export const READS = { concurrency: 8 }

const titled = (title: string): string => headline(redact(title), 120)

const blockersOf = ({ links }: Ticket): ReadonlyArray<TicketLink> =>
  links.filter(({ outward, relation, type }) => /blocked by/i.test(relation) || (!outward && /^blocks$/i.test(type)))

const fromJira = Effect.fnUntraced(function* (key: string) {
  const jira = yield* Jira
  const epic = yield* jira.ticket(key)
  const children = yield* jira.children(epic.key)
  const inside = new Set(children.map((child) => child.key))
  const outside = new Set(children.flatMap(blockersOf).map((link) => link.key)).difference(inside)
  const items = [...children, ...(yield* Effect.forEach(outside, (each) => jira.ticket(each), READS))].map(
    (ticket): Item => ({
      ticket: ticket.key,
      title: titled(ticket.summary),
      done: ticket.done,
      isChild: inside.has(ticket.key),
      blockedBy: [...new Set(blockersOf(ticket).map((link) => link.key))]
    })
  )
  return { epic: epic.key, title: titled(epic.summary), url: epic.url, items }
})

const fromGitHub = Effect.fnUntraced(function* (named: Numbered) {
  const github = yield* GitHub
  const withBlockers = (issue: Issue): Effect.Effect<{ issue: Issue; blockers: ReadonlyArray<Issue> }, TrackerFailed> =>
    Effect.map(github.blockedBy(issue), (blockers) => ({ issue, blockers }))
  const epic = yield* github.issue(named)
  const children = yield* Effect.forEach(epic.isPull ? [] : yield* github.subIssues(epic), withBlockers, READS)
  const inside = new Set(children.map(({ issue }) => shortForm(issue)))
  const blockers = new Map(children.flatMap((child) => child.blockers).map((issue) => [shortForm(issue), issue]))
  const outside = [...blockers.values()].filter((issue) => !inside.has(shortForm(issue)))
  const items = [...children, ...(yield* Effect.forEach(outside, withBlockers, READS))].map(
    ({ issue, ...found }): Item => ({
      ticket: shortForm(issue),
      title: titled(issue.title),
      done: !issue.isOpen,
      isChild: inside.has(shortForm(issue)),
      blockedBy: found.blockers.map(shortForm)
    })
  )
  return { epic: shortForm(epic), title: titled(epic.title), url: epic.url, items }
})

export const readEpic = Effect.fnUntraced(function* (
  typed: string
): Effect.fn.Return<Epic, Refused | TrackerFailed, Jira | GitHub> {
  const named = readReference(typed)
  if (named === undefined || named.kind === "page")
    return yield* new Refused({
      message: `"${titled(typed)}" is not an epic. Give a Jira key, owner/repo#7, or the URL of either.`
    })
  const { url, ...epic } = yield* named.kind === "ticket" ? fromJira(named.key) : fromGitHub(named)
  yield* checkSite(named, url, named.kind === "ticket" ? "JIRA_URL" : "GITHUB_API_URL")
  if (epic.items.length > 0) return epic
  return yield* new Refused({
    message: `${epic.epic} has no children. Name an epic, or start this one alone with \`rick run ${epic.epic}\`.`
  })
})
