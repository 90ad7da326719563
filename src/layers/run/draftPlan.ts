/** From a request to a plan without its settings: the workflow, the subject, the repository and the destination. */
import { Effect, Result } from "effect"
import { redact } from "../../domain/capture/redact.ts"
import { Refused } from "../../domain/errors.ts"
import { LIMITS, pastLimit } from "../../domain/limits.ts"
import type { Plan, StartRequest } from "../../domain/run/plan.ts"
import { IDENTITY } from "../../domain/settings/identity.ts"
import { isOn, matching } from "../../domain/settings/variables.ts"
import { readReference } from "../../domain/tracker/reference.ts"
import { chooseDag, describeRequest, PULL_DAGS, referencesIn } from "../../domain/tracker/request.ts"
import { without } from "../../domain/workflow/graph.ts"
import { BARE_WORKSPACE, jobWorkflow } from "../../domain/workflow/jobs.ts"
import { withPublisher } from "../../domain/workflow/publishing.ts"
import { resolveWorkflow } from "../../domain/workflow/resolve.ts"
import { Catalog } from "../../services/run/Catalog.ts"
import { Handlers } from "../../services/run/Handlers.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Settings } from "../../services/system/Settings.ts"
import { Git } from "../../services/workspace/Git.ts"
import { findCheckout } from "../workspace/repository.ts"
import { describeJob } from "./jobRequest.ts"
import { locateWork } from "./locateWork.ts"
import { type Asked, findSubject, type Found } from "./subjects.ts"

const GATE = "quality-gate"
export const NO_GATE = "RICK_DISABLE_QUALITY_GATE is set, so the project's checks are not run."
const NO_JIRA = "JIRA_URL is not set, so the ticket is only a label."

const OUTSIDER =
  "The pull request comes from outside the project, and this run will execute its code. Read it before you approve."

export const checkPrompt = (prompt: string): Effect.Effect<void, Refused> => {
  if (prompt.trim() === "") return new Refused({ message: "The prompt is empty. Say what the agents should do." })
  if (prompt.startsWith("\uFFFD") && prompt.includes("\0"))
    return new Refused({ message: "The prompt is not UTF-8 text. Save its file as UTF-8." })
  if (prompt.length <= LIMITS.prompt.most) return Effect.void
  return new Refused({ message: pastLimit("The prompt", LIMITS.prompt) })
}

const workflowFor = Effect.fnUntraced(function* (request: StartRequest, hasJira: boolean, project: string | undefined) {
  const made = request.job ? jobWorkflow(request.job) : request.dag === BARE_WORKSPACE.id ? BARE_WORKSPACE : undefined
  if (made) return yield* Effect.fromResult(resolveWorkflow(made, yield* Handlers))
  const dag = yield* Effect.fromResult(Result.mapError(chooseDag(request, hasJira), (message) => ({ message })))
  return yield* (yield* Catalog).workflow(dag, project)
})

/** With no prompt, a workflow that reads no ticket has the text of the one that is named as its task. */
const ticketAsTask = Effect.fnUntraced(function* (asked: Asked) {
  const { job, prompt, ticket } = asked.request
  const kind = readReference(ticket)?.kind
  if (job || prompt !== "" || kind === undefined || kind === "page") return undefined
  const found = yield* findSubject(kind === "ticket" ? kind : "issue", { ...asked, needsRepo: true })
  return found.task === undefined
    ? yield* new Refused({ message: `${ticket} is closed. Reopen it to have it worked on.` })
    : { ...found, task: `${ticket}: ${found.task}` }
})

export const draftPlan = Effect.fnUntraced(function* (request: StartRequest) {
  const environment = yield* Environment
  const settings = yield* Settings
  const handlers = yield* Handlers
  const variables = yield* settings.variables
  const place = request.repo ?? request.job?.work_dir ?? request.project
  const where = {
    cwd: request.project ?? environment.cwd,
    userHome: environment.userHome,
    reposPath: variables.RICK_REPOS_PATH
  }
  const located = place === undefined ? undefined : yield* Effect.result(findCheckout(yield* Git, place, where))
  if (located?._tag === "Failure" && request.repo !== undefined) return yield* located.failure
  const own = located?._tag === "Success" ? located.success : undefined

  const hasJira = Boolean(variables.JIRA_URL?.trim())
  const asked = yield* workflowFor(request, hasJira, own?.path)
  const traits = asked.steps.map(({ uses }) => handlers.get(uses))
  const needsRepo = traits.some((each) => each?.needsRepo)
  const { about, task } = traits.find((each) => each?.about) ?? {}
  if (request.pr_number !== undefined && about !== "pull")
    return yield* new Refused({ message: `Workflow "${asked.id}" does not work on a pull request. ${PULL_DAGS}` })
  if (about === "pull" && request.base !== undefined)
    return yield* new Refused({ message: "A run on a pull request starts from its commits. Leave out the base." })
  const lookUp = { request, where, checkout: own, needsRepo }
  const found: Found | undefined = yield* about ? findSubject(about, lookUp) : ticketAsTask(lookUp)
  const subject = about && found?.subject
  const checkout = found ? found.checkout : own
  // A ticket can lead to another project, which may have its own version of the workflow.
  const defined = checkout?.path === own?.path ? asked : yield* workflowFor(request, hasJira, checkout?.path)

  const { source, ticket, ...described } = describeRequest(
    about ? request : { ...request, prompt: found?.task ?? request.prompt },
    subject,
    task
  )
  yield* checkPrompt(described.prompt)
  const { job, text } = request.job
    ? yield* describeJob(request.job, request.prompt, where.cwd)
    : { job: undefined, text: described.prompt }
  if (checkout === undefined && needsRepo) {
    return yield* located?._tag === "Failure"
      ? located.failure
      : new Refused({ message: `Workflow "${defined.id}" works on a repository. Name one with \`repo\`.` })
  }

  const loaded = yield* settings.load(checkout?.path, request.path ?? environment.variables.PATH ?? "")
  const work: Pick<Plan, "repo" | "base_ref" | "destination"> | undefined =
    checkout &&
    (yield* Effect.catchIf(
      locateWork(request, defined, checkout, loaded, found, about !== undefined),
      () => !needsRepo,
      () => Effect.undefined
    ))
  const skipsGate =
    (request.skip_gate || isOn(variables.RICK_DISABLE_QUALITY_GATE)) && defined.steps.some((step) => step.uses === GATE)
  const steps = withPublisher(
    skipsGate ? without(defined.steps, (step) => step.uses === GATE) : defined.steps,
    work?.destination !== undefined
  )
  const isOutsiders =
    found?.subject.kind === "pull" && found.subject.outsider && work?.repo?.base === found.subject.head
  const prompt = redact(text)
  const isLabel = request.dag === undefined && !request.job && !about && referencesIn(request).length > 0
  const draft: Omit<Plan, "settings"> = {
    prompt,
    workflow: {
      ...defined,
      steps: steps.map((step) => (isOutsiders && step.uses === "workspace" ? { ...step, approve: true } : step))
    },
    ...work,
    subject,
    job,
    ticket: ticket && redact(ticket),
    source: source && redact(source),
    identity: request.identity && matching(request.identity, IDENTITY),
    branch: request.branch,
    backend: request.backend,
    key: request.key,
    skips_gate: skipsGate || undefined,
    notes: [
      ...(prompt === text ? [] : ["A secret in the prompt was redacted, so the agents do not see it."]),
      ...(skipsGate ? [NO_GATE] : []),
      ...(isLabel ? [NO_JIRA] : []),
      ...(isOutsiders ? [OUTSIDER] : [])
    ]
  }
  return { draft, loaded, project: checkout?.path }
})
