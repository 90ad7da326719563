/** A wave or a trigger starts no run for a ticket that has had one, whoever asked for it. */
import { Effect } from "effect"
import { randomUUID } from "node:crypto"
import type { Launched, TicketStart } from "../../domain/api/waves.ts"
import type { RunStatus } from "../../domain/run/status.ts"
import { shortId } from "../../domain/text.ts"
import { readReference } from "../../domain/tracker/reference.ts"
import { ticketLabel } from "../../domain/tracker/request.ts"
import { makesCommit } from "../../domain/workflow/definition.ts"
import { Catalog } from "../../services/run/Catalog.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { Planner } from "../../services/run/Planner.ts"
import { Workflows } from "../../services/run/Workflows.ts"

/** The runs that develop a ticket, newest first. A review, a QA plan or a fix to a pull request is not one. */
export const runsOf = Effect.fnUntraced(function* (ticket: string) {
  const workflows = yield* Workflows
  const { items } = yield* (yield* EventStore).list({ ticket }, { limit: 200 })
  return yield* Effect.filter(items, ({ workflow_id }) =>
    Effect.map(workflows.get(workflow_id), ({ plan }) => makesCommit(plan.workflow) && plan.subject?.kind !== "pull")
  )
})

export const startTicket = Effect.fnUntraced(function* ({ dry_run, ...asked }: TicketStart) {
  const store = yield* EventStore
  const { dag, project, repo } = asked
  const ticket = ticketLabel(asked.ticket)
  const answer = (outcome: Launched["outcome"], run?: RunStatus, detail: string | null = null): Launched => ({
    ticket,
    outcome,
    workflow_id: run?.workflow_id ?? null,
    detail
  })
  const taken = (run: RunStatus): Launched =>
    answer("skipped", run, `It has the run ${shortId(run.workflow_id)}, which is ${run.status}.`)

  // The ticket may lead to a project with workflows of its own, so one that is not found here is left to the planner.
  const workflow =
    dag === undefined
      ? undefined
      : yield* Effect.orElseSucceed((yield* Catalog).workflow(dag, repo ?? project), () => undefined)
  const develops = workflow === undefined || makesCommit(workflow)
  const runs = develops ? runsOf(ticket) : Effect.map(store.list({ ticket, dag }, { limit: 1 }), ({ items }) => items)
  const earlier = Effect.provideContext(
    Effect.map(runs, ([latest]) => latest),
    yield* Effect.context<Workflows | EventStore>()
  )

  const source = `${readReference(ticket)?.kind === "github" ? "gh" : "jira"}:${ticket}`
  const request = { ...asked, prompt: "", ticket, source, key: develops ? source : `${source}:${dag}` }
  return yield* Effect.gen(function* () {
    if (dry_run) {
      const run = yield* earlier
      return run ? taken(run) : yield* Effect.as((yield* Planner).plan(request), answer("would start"))
    }
    const id = randomUUID()
    const run = yield* (yield* Workflows).start(request, id, earlier)
    return run.workflow_id === id ? answer("started", run) : taken(run)
  }).pipe(Effect.catch(({ message }) => Effect.succeed(answer("refused", undefined, message))))
})
