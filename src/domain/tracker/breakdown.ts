/** An epic and its tasks, as a project manager proposes them. */
import { Graph, Option, Schema, SchemaGetter } from "effect"
import { redact } from "../capture/redact.ts"
import { maybe } from "../schemas.ts"

export const MAX_TASKS = 30

const tidy = (change: (text: string) => string, longest: number): Schema.Codec<string> =>
  Schema.String.pipe(
    Schema.decodeTo(Schema.String.check(Schema.isMinLength(1), Schema.isMaxLength(longest)), {
      decode: SchemaGetter.transform((text) => change(redact(text)).trim()),
      encode: SchemaGetter.passthrough()
    })
  )

const Draft = Schema.Struct({
  summary: tidy((text) => text.replace(/[\p{Cc}\s]+/gu, " "), 255),
  description: tidy((text) => text, 10_000)
})
type Draft = typeof Draft.Type

const Id = Schema.Union([Schema.String, Schema.Int])

const Task = Schema.Struct({
  id: Id,
  ...Draft.fields,
  points: maybe(Schema.Finite.check(Schema.isGreaterThanOrEqualTo(0))),
  blocked_by: maybe(Schema.Array(Id)),
  blocks: maybe(Schema.Array(Id))
})
export type Task = typeof Task.Type

export const Breakdown = Schema.Struct({ epic: Draft, tasks: Schema.Array(Task) })
export type Breakdown = typeof Breakdown.Type

export interface Block {
  readonly from: Task
  readonly to: Task
}

/** What an earlier attempt has put in Jira already. */
export interface Made {
  readonly epic: Draft & { readonly key: string }
  readonly tasks: ReadonlyArray<Task & { readonly key: string }>
  readonly blocks: ReadonlyArray<Block>
}

/** What a task is known by from one answer to the next, in which ids may differ. */
export const nameOf = ({ summary }: Draft): string => summary.toLowerCase()

export const linkName = ({ from, to }: Block): string => JSON.stringify([nameOf(from), nameOf(to)])

const isIn = (ids: Task["blocks"], { id }: Task): boolean => (ids ?? []).map(String).includes(String(id))

/** An agent may state a dependency from either end. */
export const blocksIn = ({ tasks }: Breakdown): ReadonlyArray<Block> =>
  tasks.flatMap((to) =>
    tasks.filter((from) => isIn(to.blocked_by, from) || isIn(from.blocks, to)).map((from) => ({ from, to }))
  )

const repeated = (names: ReadonlyArray<string>): string | undefined =>
  names.find((name, index) => names.indexOf(name) !== index)

const cycleIn = (breakdown: Breakdown): string | undefined => {
  const { tasks } = breakdown
  const graph = Graph.directed<Task, null>((draft) => {
    for (const task of tasks) Graph.addNode(draft, task)
    for (const { from, to } of blocksIn(breakdown)) Graph.addEdge(draft, tasks.indexOf(from), tasks.indexOf(to), null)
  })
  return Option.getOrUndefined(Graph.findCycle(graph))
    ?.path.map((index) => tasks[index]?.id)
    .join(" blocks ")
}

const droppedFrom = (breakdown: Breakdown, made: Made): string | undefined => {
  const names = new Set([...breakdown.tasks.map(nameOf), ...blocksIn(breakdown).map(linkName)])
  const task = made.tasks.find((each) => !names.has(nameOf(each)))
  if (task) return `"${task.summary}" is in Jira already, as ${task.key}. Keep it, with exactly that summary.`
  const block = made.blocks.find((each) => !names.has(linkName(each)))
  return block && `In Jira, "${block.to.summary}" is already blocked by "${block.from.summary}". Keep that.`
}

/** Why these tickets cannot be made. */
export const problemIn = (breakdown: Breakdown, made: Made | undefined): string | undefined => {
  const { tasks } = breakdown
  if (tasks.length === 0 || tasks.length > MAX_TASKS)
    return `There are ${tasks.length} tasks. Give from 1 to ${MAX_TASKS}.`
  const ids = tasks.map(({ id }) => String(id))
  const twice = repeated(ids) ?? repeated(tasks.map(nameOf))
  if (twice !== undefined) return `Two tasks are called "${twice}". Give each its own id and summary.`
  const unknown = tasks
    .flatMap((task) => [...(task.blocked_by ?? []), ...(task.blocks ?? [])])
    .find((id) => !ids.includes(String(id)))
  if (unknown !== undefined) return `No task has the id "${unknown}". Choose from: ${ids.join(", ")}.`
  const cycle = cycleIn(breakdown)
  if (cycle !== undefined) return `Tasks block each other in a cycle: ${cycle}. Remove one dependency.`
  return made && droppedFrom(breakdown, made)
}

const madeAs = (task: Task, made: Made | undefined): Made["tasks"][number] | undefined =>
  made?.tasks.find((each) => nameOf(each) === nameOf(task))

/** A ticket that exists is never rewritten, so the breakdown says what Jira holds. */
export const keeping = ({ epic, tasks }: Breakdown, made: Made | undefined): Breakdown => ({
  epic: made?.epic ?? epic,
  tasks: tasks.map((task) => {
    const { description, points, summary } = madeAs(task, made) ?? task
    return { ...task, description, points, summary }
  })
})

const existing = (ticket: { readonly key: string } | undefined): ReadonlyArray<string> =>
  ticket ? [`exists as ${ticket.key}, and stays as it is`] : []

const noted = (summary: string, notes: ReadonlyArray<string>): string =>
  notes.length > 0 ? `${summary} (${notes.join("; ")})` : summary

const headings = (breakdown: Breakdown, made: Made | undefined): ReadonlyArray<string> => {
  const { epic, tasks } = breakdown
  const blocks = blocksIn(breakdown)
  return [
    `Epic: ${noted(epic.summary, existing(made?.epic))}`,
    ...tasks.map((task, index) => {
      const blockers = blocks.filter(({ to }) => to === task).map(({ from }) => tasks.indexOf(from) + 1)
      return `${index + 1}. ${noted(task.summary, [
        ...(task.points ? [`points: ${task.points}`] : []),
        ...(blockers.length > 0 ? [`blocked by ${blockers.join(", ")}`] : []),
        ...existing(madeAs(task, made))
      ])}`
    })
  ]
}

/** One line for each ticket. */
export const outline = (breakdown: Breakdown, made: Made | undefined): string => headings(breakdown, made).join("\n")

export const inFull = (breakdown: Breakdown, made: Made | undefined): string => {
  const drafts = [breakdown.epic, ...breakdown.tasks]
  return headings(breakdown, made)
    .map((heading, index) => `## ${heading}\n\n${drafts[index]?.description}`)
    .join("\n\n")
}
