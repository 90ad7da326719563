/** Questions about a graph of steps, and the rules that every graph keeps. */
import { Graph } from "effect"
import { LIMITS, pastLimit } from "../limits.ts"
import { suggest } from "../text.ts"
import type { Step } from "./definition.ts"

type Steps = ReadonlyArray<Step>

type Edges = ReadonlyMap<string, ReadonlyArray<string>>

const reach = (edges: Edges, from: Iterable<string>): ReadonlySet<string> => {
  const seen = new Set([...from].flatMap((id) => edges.get(id) ?? []))
  for (const id of seen) for (const other of edges.get(id) ?? []) seen.add(other)
  return seen
}

const backward = (steps: Steps): Edges => new Map(steps.map((step) => [step.id, step.after]))

const forward = (steps: Steps): Edges => {
  const edges = new Map<string, Array<string>>()
  for (const { after, id } of steps) {
    for (const from of after) {
      const known = edges.get(from)
      if (known) known.push(id)
      else edges.set(from, [id])
    }
  }
  return edges
}

/** Every step that one of `ids` waits for, directly or not. */
export const upstream = (steps: Steps, ...ids: ReadonlyArray<string>): ReadonlySet<string> =>
  reach(backward(steps), ids)

/** Every step that waits for one of `ids`, directly or not. */
export const downstream = (steps: Steps, ids: Iterable<string>): ReadonlySet<string> => reach(forward(steps), ids)

/** For a step, those that cannot run beside it, and itself. */
const orderedWith = (steps: Steps): ((id: string) => ReadonlySet<string>) => {
  const [earlier, later] = [backward(steps), forward(steps)]
  return (id) => new Set([id, ...reach(earlier, [id]), ...reach(later, [id])])
}

/** The editor that comes after all the others. */
export const lastEditor = (steps: Steps): string | undefined => {
  const editors = steps.filter(({ role }) => role === "edit").map(({ id }) => id)
  const earlier = upstream(steps, ...editors)
  return editors.find((id) => !earlier.has(id))
}

const touchesTree = (step: Step): boolean => step.role === "edit" || step.role === "judge"

/** Makes the committer wait for every step that does not come after it, so that no graph can commit around one. */
export const guardCommit = <S extends Step>(steps: ReadonlyArray<S>): ReadonlyArray<S> =>
  steps.map((step) => {
    if (step.role !== "commit") return step
    const ordered = orderedWith(steps)(step.id)
    const missing = steps.filter((other) => !ordered.has(other.id))
    return { ...step, after: [...step.after, ...missing.map((other) => other.id)] }
  })

/** Takes steps out, and hands what they waited for to the steps that waited for them. */
export const without = (steps: Steps, remove: (step: Step) => boolean): Steps => {
  const removed = backward(steps.filter(remove))
  const rewire = (id: string): ReadonlyArray<string> =>
    [id, ...reach(removed, [id])].filter((each) => !removed.has(each))
  return steps
    .filter((step) => !remove(step))
    .map((step) => ({ ...step, after: [...new Set(step.after.flatMap(rewire))] }))
}

/** Steps in columns: each column waits only for those before it. */
export const layers = (steps: Steps): ReadonlyArray<Steps> => {
  const placed = new Set<string>()
  const columns: Array<Steps> = []
  while (true) {
    const column = steps.filter((step) => !placed.has(step.id) && step.after.every((id) => placed.has(id)))
    if (column.length === 0) return columns
    columns.push(column)
    for (const step of column) placed.add(step.id)
  }
}

export interface Problem {
  readonly step?: string | undefined
  readonly message: string
}

type Rule = (steps: Steps) => Problem | undefined

const hasSize: Rule = (steps) => {
  if (steps.length === 0) return { message: "The workflow has no steps. Add one under `steps`." }
  if (steps.length > LIMITS.steps.most) return { message: pastLimit("The workflow", LIMITS.steps) }
  return undefined
}

const namesKnownSteps: Rule = (steps) => {
  const ids = new Set(steps.map((step) => step.id))
  for (const { after, feedback_to, id } of steps) {
    const unknown = [...after, feedback_to ?? id].find((other) => !ids.has(other))
    if (unknown !== undefined) {
      return {
        step: id,
        message: `Step "${id}" names "${unknown}", which is not a step. ${suggest(unknown, [...ids])}`
      }
    }
  }
  return undefined
}

const hasNoCycle: Rule = (steps) => {
  const graph = Graph.directed<string, null>((draft) => {
    const nodes = new Map(steps.map((step) => [step.id, Graph.addNode(draft, step.id)]))
    for (const [index, step] of steps.entries()) {
      for (const id of step.after) Graph.addEdge(draft, nodes.get(id) ?? index, index, null)
    }
  })
  const cycle = Graph.findCycle(graph)
  if (cycle._tag === "None") return undefined
  const path = cycle.value.path.map((index) => steps[index]?.id)
  return { step: path[0], message: `Steps wait for each other in a cycle: ${path.join(" > ")}. Remove one \`after\`.` }
}

const feedsBackUpstream: Rule = (steps) => {
  const edges = forward(steps)
  const targets = new Set(steps.flatMap(({ feedback_to }) => feedback_to ?? []))
  const later = new Map([...targets].map((id) => [id, reach(edges, [id])]))
  const step = steps.find(({ feedback_to, id }) => feedback_to !== undefined && !later.get(feedback_to)?.has(id))
  return (
    step && {
      step: step.id,
      message: `Step "${step.id}" gives feedback to "${step.feedback_to}", which does not come before it. Add it to \`after\`.`
    }
  )
}

/** All steps share one worktree, so nothing may edit or judge it while another step edits. */
const editsAlone: Rule = (steps) => {
  const orderOf = orderedWith(steps)
  for (const editor of steps.filter((step) => step.role === "edit")) {
    const ordered = orderOf(editor.id)
    const step = steps.find((other) => touchesTree(other) && !ordered.has(other.id))
    if (step) {
      const message = `Step "${step.id}" could run while "${editor.id}" edits the files. Put one \`after\` the other.`
      return { step: step.id, message }
    }
  }
  return undefined
}

const commitsLast: Rule = (steps) => {
  const [committer, second] = steps.filter((step) => step.role === "commit")
  if (second) return { step: second.id, message: `Step "${second.id}" is a second committer. A workflow has one.` }
  if (!committer) return undefined
  const later = downstream(steps, [committer.id])
  const step = steps.find((other) => touchesTree(other) && later.has(other.id))
  return (
    step && {
      step: step.id,
      message: `Step "${step.id}" ${step.role}s after the commit. Move it before "${committer.id}".`
    }
  )
}

/** The first rule that the graph breaks. Each rule may rely on those before it. */
export const problemIn: Rule = (steps) =>
  [hasSize, namesKnownSteps, hasNoCycle, feedsBackUpstream, editsAlone, commitsLast].reduce<Problem | undefined>(
    (problem, rule) => problem ?? rule(steps),
    undefined
  )
