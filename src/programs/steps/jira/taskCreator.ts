/** Makes the project manager's epic, its tasks and their links in Jira. */
import { Effect, Schema } from "effect"
import { basename, dirname } from "node:path"
import { Created, DEFAULT_TASK_TYPE } from "../../../domain/api/jira.ts"
import { Refused } from "../../../domain/errors.ts"
import type { Plan } from "../../../domain/run/plan.ts"
import { blocksIn, type Breakdown, type Task } from "../../../domain/tracker/breakdown.ts"
import { withDefaults } from "../../../domain/tracker/defaultFields.ts"
import type { NewTicket } from "../../../domain/tracker/jira.ts"
import { upstream } from "../../../domain/workflow/graph.ts"
import type { Handler, StepError } from "../../../services/run/Handlers.ts"
import { Jira } from "../../../services/tracker/Jira.ts"
import { writeOnce } from "../outside.ts"
import { PROJECT_MANAGER } from "./projectManager.ts"
import { blockKey, EPIC, latestProposal, projectIn, taskKey } from "./proposals.ts"

/** Named for the main checkout, which outlasts a linked worktree. A label cannot hold a space. */
const repoLabels = ({ repo }: Plan): ReadonlyArray<string> => {
  const name = repo && basename(basename(repo.git_dir) === ".git" ? dirname(repo.git_dir) : repo.path)
  return name === undefined || /\s/.test(name) ? [] : [`repo:${name}`]
}

const epicFor = (plan: Plan, { description, summary }: Breakdown["epic"]): NewTicket => {
  const { epic_type = "Epic", fields } = plan.settings.jira ?? {}
  return withDefaults({ project: projectIn(plan), type: epic_type, summary, description }, fields)
}

const taskFor = (plan: Plan, { description, points, summary }: Omit<Task, "id">): NewTicket => {
  const { fields, points_field, task_type = DEFAULT_TASK_TYPE } = plan.settings.jira ?? {}
  const task = { project: projectIn(plan), type: task_type, summary, description, labels: repoLabels(plan) }
  const own = points_field !== undefined && typeof points === "number" ? { [points_field]: points } : {}
  return withDefaults({ ...task, fields: own }, fields)
}

const SAMPLE = { summary: "A summary", description: "A description", points: 1 }

export const taskCreator: Handler<Jira> = {
  name: "jira-task-creator",

  preflight: Effect.fnUntraced(function* (plan, step) {
    const { steps } = plan.workflow
    const earlier = upstream(steps, step.id)
    if (!steps.some(({ id, uses }) => uses === PROJECT_MANAGER && earlier.has(id)))
      return yield* new Refused({
        message: `Step "${step.id}" has no tickets to make. Put it after ${PROJECT_MANAGER}.`
      })
    if (projectIn(plan) === "")
      return yield* new Refused({
        message: "Rick does not know where new tickets go. Set `jira.project` in config.yaml to the project's key."
      })
    const jira = yield* Jira
    const naming =
      (settings: string) =>
      (check: ReturnType<typeof jira.check>): Effect.Effect<void, StepError> =>
        Effect.mapError(check, (error) =>
          error.kind === "missing" || error.kind === "invalid"
            ? { message: `${error.message} See ${settings}.` }
            : error
        )
    yield* jira.check(projectIn(plan), ["CREATE_ISSUES", "LINK_ISSUES"]).pipe(naming("the setting `jira.project`"))
    yield* jira.checkNew(epicFor(plan, SAMPLE)).pipe(naming("the settings `jira.epic_type` and `jira.fields`"))
    yield* jira
      .checkNew(taskFor(plan, SAMPLE))
      .pipe(naming("the settings `jira.task_type`, `jira.points_field` and `jira.fields`"))
  }),

  run: Effect.fnUntraced(function* (context) {
    const { plan } = context.run
    const isPlanned = (yield* context.inputs).some(({ step }) => step.uses === PROJECT_MANAGER)
    const breakdown = isPlanned ? yield* latestProposal(context.run) : undefined
    if (breakdown === undefined) return { summary: "The plan was skipped, so no tickets were made from it" }

    const jira = yield* Jira
    const create = (key: string, ticket: NewTicket): Effect.Effect<Created, StepError> =>
      writeOnce(context, key, (mark) => ({
        result: Created,
        find: jira.findCreated(ticket.project, mark),
        act: Effect.andThen(context.progress({ doing: `Creating ${ticket.summary}` }), jira.create(ticket, mark))
      }))
    /** Jira ignores a link that it has, so there is nothing to look for. */
    const link = (key: string, act: Effect.Effect<void, StepError>): Effect.Effect<boolean, StepError> =>
      writeOnce(context, key, () => ({ result: Schema.Boolean, find: Effect.undefined, act: Effect.as(act, true) }))

    const epic = yield* create(EPIC, epicFor(plan, breakdown.epic))
    if (plan.subject)
      yield* link("source", jira.addWebLink(epic.key, { url: plan.subject.url, title: plan.subject.title }))
    const keys = new Map<Task, string>()
    for (const task of breakdown.tasks)
      keys.set(task, (yield* create(taskKey(task), { ...taskFor(plan, task), parent: epic.key })).key)
    for (const block of blocksIn(breakdown)) {
      const [from, to] = [keys.get(block.from), keys.get(block.to)]
      if (from && to) yield* link(blockKey(block), jira.link(from, "Blocks", to))
    }
    return {
      summary: `${epic.url} has ${keys.size} ${keys.size === 1 ? "task" : "tasks"}`,
      output: [
        `${epic.key}: ${breakdown.epic.summary} (${epic.url})`,
        ...[...keys].map(([{ summary }, key]) => `- ${key}: ${summary}`)
      ].join("\n")
    }
  })
}
