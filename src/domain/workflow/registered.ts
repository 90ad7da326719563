/** Workflows that are registered at run time, from a list of handlers or from a whole definition. */
import { Record } from "effect"
import type { Registration } from "../external/registration.ts"
import type { StepFile, Workflow, WorkflowFile } from "./definition.ts"
import { without } from "./graph.ts"
import { handlerFor, type KnownHandlers } from "./resolve.ts"

type Steps = WorkflowFile["steps"]

/** Whatever is not built in is external, whether or not it has connected yet. */
export const markExternal = (steps: Steps, builtIn: KnownHandlers): Steps =>
  Record.map(steps, (step, id) => (builtIn.has(handlerFor(id, step, builtIn)) ? step : { ...step, external: true }))

const earlierThan = (steps: ReadonlyMap<string, StepFile>, id: string): ReadonlySet<string> => {
  const found = new Set([steps.get(id)?.after ?? []].flat())
  for (const each of found) for (const other of [steps.get(each)?.after ?? []].flat()) found.add(other)
  return found
}

/**
 * Built-in handlers keep the order that they have in `model`, and a connected one goes where its registration says. Any
 * other follows the one listed before it. An external step between an editor and the commit is a judge of that editor,
 * which may abstain, since a list does not say which handlers give verdicts.
 */
export const stepsFrom = (
  required: ReadonlyArray<string>,
  model: Workflow,
  builtIn: KnownHandlers,
  connected: ReadonlyArray<Registration>
): Steps => {
  const names = new Set([...required.flatMap((name) => builtIn.get(name)?.needs ?? []), ...required])
  const usual = without(model.steps, ({ id }) => !names.has(id))
  const among = (ids: ReadonlyArray<string>): ReadonlyArray<string> => ids.filter((id) => names.has(id))

  const placeOf = (name: string, previous: string | undefined): ReadonlyArray<string> => {
    const known = usual.find(({ id }) => id === name)
    const handler = connected.find((each) => each.name === name)
    if (handler === undefined) return known?.after ?? (previous === undefined ? [] : [previous])
    const ofTargets = usual.flatMap(({ after, id }) => (handler.before.includes(id) ? after : []))
    return [...among(handler.after), ...ofTargets]
  }
  const steps = new Map(
    [...names].map((name, index, all) => {
      const hooks = among(connected.filter(({ before }) => before.includes(name)).map((each) => each.name))
      return [name, { after: [...placeOf(name, all[index - 1]), ...hooks].filter((id) => id !== name) }]
    })
  )

  return Record.map(Object.fromEntries(steps), (step, id): StepFile => {
    const earlier = [...earlierThan(steps, id)]
    const editor = earlier.find((other) => builtIn.get(other)?.role === "edit")
    const judges = builtIn.has(id)
      ? builtIn.get(id)?.role === "judge"
      : !earlier.some((other) => builtIn.get(other)?.role === "commit")
    if (!judges || editor === undefined) return step
    return { ...step, feedback_to: editor, ...(!builtIn.has(id) && { may_abstain: true }) }
  })
}
