/**
 * How external handlers enter a run. A registration is stored in the run, and its gates and triggers then follow from the
 * run's state in the same commit as their cause. So no crash loses or doubles one, and no gate races with its target.
 */
import { Equal } from "effect"
import { LIMITS } from "../limits.ts"
import type { Fact, RunEvent } from "../run/events.ts"
import { isDone, isOver, type Run, type StepState, stepOf } from "../run/run.ts"
import type { Step } from "../workflow/definition.ts"
import { downstream, lastEditor, problemIn, upstream } from "../workflow/graph.ts"
import { EXTERNAL_HANDLER } from "../workflow/resolve.ts"
import { type Registration, STOPS } from "./registration.ts"

const START = "workflow.started"

/** A handler that the run names runs as that step, and not on events. */
const isNamed = (run: Run, name: string): boolean => run.plan.workflow.steps.some(({ external }) => external === name)

/** A workflow that gives the committer another id does not escape the committer's gates. */
const guards = ({ before }: Registration, step: Step): boolean =>
  before.includes(step.id) || (step.external === undefined && before.includes(step.uses))

const matters = (run: Run, { before, events, hints, name }: Registration): boolean =>
  before.length > 0 ||
  (isNamed(run, name)
    ? hints
    : events.some((type) =>
        type.startsWith(`${START}.`) ? type === `${START}.${run.plan.workflow.id}` : !STOPS.has(type)
      ))

export const attachmentOf = (run: Run, name: string): Registration | undefined =>
  run.handlers.find((each) => each.name === name)

/** The registrations that the run has yet to store. */
export const unattached = (run: Run, connected: ReadonlyArray<Registration>): ReadonlyArray<Registration> =>
  isOver(run)
    ? []
    : connected.filter((each) => {
        const known = attachmentOf(run, each.name)
        return known ? !Equal.equals(known, each) : matters(run, each)
      })

export const attached = (run: Run, handler: Registration): Pick<Run, "handlers" | "steps"> => ({
  handlers: [...run.handlers.filter(({ name }) => name !== handler.name), handler],
  steps: run.steps.map((step) => (handler.hints && step.external === handler.name ? { ...step, hint: true } : step))
})

const typesOf = (run: Run, event: RunEvent): ReadonlyArray<string> => {
  if (event.type === "handler.emitted") return [event.payload.type]
  if (event.type === START) return [START, `${START}.${run.plan.workflow.id}`, "workflow.requested"]
  return STOPS.has(event.type) || event.type === "steps.added" || event.type === "handler.attached" ? [] : [event.type]
}

/** Notes which handlers `event` triggers, and forgets those that it has given a step. `run` is as the event left it. */
export const heard = (run: Run, event: RunEvent): Run => {
  if (event.type === "steps.added") {
    const { steps } = event.payload
    const due = run.due.filter((each) => !steps.some((s) => s.external === each.name && s.trigger === each.version))
    const fired = steps.flatMap((step) => (step.trigger === undefined ? [] : [[step.external, run.round] as const]))
    return { ...run, due, fired: new Map([...run.fired, ...fired]) }
  }
  const types = typesOf(run, event)
  const injector = "injector" in event.payload ? event.payload.injector : undefined
  const own = "persona" in event.payload ? stepOf(run, event.payload.persona ?? "") : undefined
  // What is injected has no step, and counts as said by its handler's latest.
  const by = injector === undefined ? own : run.steps.findLast(({ external }) => external === injector)
  const isSaid = event.type === "handler.emitted" || event.type === "context.enrichment" || injector !== undefined
  const speaker = injector ?? by?.external
  const depth = (by?.external === undefined ? 0 : by.depth) + 1
  const triggered = run.steps.filter(({ trigger }) => trigger !== undefined)
  let { due } = run
  let { notes } = run.plan
  for (const handler of run.handlers) {
    const { after, events, name } = handler
    // A gate runs when its target is due, and not again on its events.
    if (run.steps.some((step) => guards(handler, step))) continue
    if (!events.some((type) => types.includes(type)) || speaker === name || isNamed(run, name)) continue
    // Otherwise any two handlers that listen to `persona.completed` would keep each other busy.
    if (by?.trigger !== undefined && !isSaid && !after.includes(by.external ?? "")) continue
    if (after.length > 0) {
      // A join fires once in a round, on the latest event.
      if (run.fired.get(name) === run.round) continue
      due = due.filter((each) => each.name !== name)
    }
    if (depth <= LIMITS.chainDepth.most && triggered.length + due.length < LIMITS.triggered.most) {
      due = [...due, { name, version: event.version, depth }]
    } else {
      const note = `${name} was not run on ${types[0]}: handlers trigger one another at most ${LIMITS.chainDepth.most} deep, and ${LIMITS.triggered.most} times in a run.`
      if (!notes.includes(note)) notes = [...notes, note]
    }
  }
  return { ...run, due, plan: notes === run.plan.notes ? run.plan : { ...run.plan, notes } }
}

const stepFor = (run: Run, { hints, name }: Registration): Step => {
  let id = name
  for (let count = 2; stepOf(run, id); count++) id = `${name}-${count}`
  const plain = { role: "plain", after: [], optional: false, approve: false } as const
  return { ...plain, id, uses: EXTERNAL_HANDLER, external: name, hint: hints }
}

const isCalled = (step: Step, name: string): boolean => (step.external ?? step.id) === name || step.id === name

/** A gate comes after all that its target does, so whatever sends the target round again sends the gate too. */
const gateFor = (run: Run, handler: Registration, target: StepState): Fact | undefined => {
  if (run.steps.some((step) => step.external === handler.name && step.gates === target.id)) return undefined
  const earlier = upstream(run.steps, target.id)
  const editor = lastEditor(run.steps.filter(({ id }) => earlier.has(id)))
  const later = downstream(run.steps, [target.id])
  const judged = editor && downstream(run.steps, [editor])
  const standsIn = (step: Step): boolean =>
    step.external === handler.name &&
    step.gates === undefined &&
    !step.optional &&
    earlier.has(step.id) &&
    (!judged || (step.role === "judge" && judged.has(step.id)))
  if (run.steps.some(standsIn)) return undefined

  const after = run.steps
    .filter(({ id, trigger }) => trigger === undefined && id !== target.id && !later.has(id))
    .filter(
      (step) =>
        (target.after.includes(step.id) && step.gates !== target.id) ||
        handler.after.some((name) => isCalled(step, name))
    )
    .map(({ id }) => id)
  const plain: Step = { ...stepFor(run, handler), after, gates: target.id }
  const judge: Step = { ...plain, role: "judge", feedback_to: editor, may_abstain: true }
  const held = run.steps.map((step) => (step === target ? { ...step, after: [...step.after, plain.id] } : step))
  // Where nothing can be judged, as after the commit, a failing verdict fails the run.
  const step = editor !== undefined && problemIn([...held, judge]) === undefined ? judge : plain
  return { type: "steps.added", payload: { steps: [step], before: [target.id], depth: 1 } }
}

const hasCompleted = (run: Run, name: string): boolean => {
  const step = run.steps.findLast((each) => isCalled(each, name))
  return step !== undefined && (isDone(step) || step.status === "rejected")
}

/** The next gate or triggered step that the run lacks. */
export const externalSteps = (run: Run): ReadonlyArray<Fact> => {
  for (const handler of run.handlers) {
    for (const target of run.steps) {
      const isAhead = target.status === "pending" || target.status === "waiting"
      if (!isAhead || !guards(handler, target) || target.external === handler.name) continue
      const gate = gateFor(run, handler, target)
      if (gate) return [gate]
    }
  }
  for (const { depth, name, version } of run.due) {
    const handler = attachmentOf(run, name)
    if (!handler?.after.every((other) => hasCompleted(run, other))) continue
    const step = { ...stepFor(run, handler), optional: true, trigger: version }
    return [{ type: "steps.added", payload: { steps: [step], before: [], depth } }]
  }
  return []
}
