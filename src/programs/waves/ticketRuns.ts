/** A ticket gets one run, whether a wave, a trigger or a person asks first. */
import { Effect } from "effect"
import { randomUUID } from "node:crypto"
import type { Launched, TicketStart } from "../../domain/api/waves.ts"
import type { StartRequest } from "../../domain/run/plan.ts"
import type { RunStatus } from "../../domain/run/status.ts"
import { shortId } from "../../domain/text.ts"
import { readReference } from "../../domain/tracker/reference.ts"
import { ticketLabel } from "../../domain/tracker/request.ts"
import type { Workflow } from "../../domain/workflow/definition.ts"
import { Catalog } from "../../services/run/Catalog.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { Handlers } from "../../services/run/Handlers.ts"
import { Planner } from "../../services/run/Planner.ts"
import { Workflows } from "../../services/run/Workflows.ts"

const commits = ({ steps }: Workflow): boolean => steps.some(({ role }) => role === "commit")

/** The runs that develop a ticket, newest first. A review, a QA plan or a fix to a pull request is not one. */
export const runsOf = Effect.fnUntraced(function* (ticket: string) {
  const workflows = yield* Workflows
  const { items } = yield* (yield* EventStore).list({ ticket }, { limit: 200 })
  return yield* Effect.filter(items, ({ workflow_id }) =>
    Effect.map(workflows.get(workflow_id), ({ plan }) => commits(plan.workflow) && plan.subject?.kind !== "pull")
  )
})

/** A workflow that reads no ticket is given its text, and the repository and fresh base that the usual one would get. */
const asPrompt = Effect.fnUntraced(function* (request: StartRequest, text: string) {
  const { repo } = yield* (yield* Planner).plan({ ...request, dag: undefined })
  return { ...request, prompt: `${request.ticket}: ${text}`, repo: repo?.path, base: repo?.base }
})

export const startTicket = Effect.fnUntraced(function* ({ dry_run, text, ...asked }: TicketStart) {
  const store = yield* EventStore
  const handlers = yield* Handlers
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
  const develops = workflow === undefined || commits(workflow)
  const [earlier] = develops ? yield* runsOf(ticket) : (yield* store.list({ ticket, dag }, { limit: 1 })).items
  if (earlier) return taken(earlier)

  const source = `${readReference(ticket)?.kind === "github" ? "gh" : "jira"}:${ticket}`
  const plain = { ...asked, prompt: "", ticket, source, key: develops ? source : `${source}:${dag}` }
  const readsTicket = workflow?.steps.some(({ uses }) => handlers.get(uses)?.about) ?? true
  return yield* Effect.gen(function* () {
    const request = readsTicket ? plain : yield* asPrompt(plain, text)
    if (dry_run) return yield* Effect.as((yield* Planner).plan(request), answer("would start"))
    const id = randomUUID()
    const run = yield* (yield* Workflows).start(request, id)
    return run.workflow_id === id ? answer("started", run) : taken(run)
  }).pipe(Effect.catch(({ message }) => Effect.succeed(answer("refused", undefined, message))))
})
