/** What a run remembers of the tickets that it means to make, and of those that it has made. */
import { Effect, Schema } from "effect"
import type { StoreFailed } from "../../../domain/errors.ts"
import type { Plan } from "../../../domain/run/plan.ts"
import type { Run } from "../../../domain/run/run.ts"
import {
  type Block,
  blocksIn,
  Breakdown,
  linkName,
  type Made,
  nameOf,
  type Task
} from "../../../domain/tracker/breakdown.ts"
import type { TrackerFailed } from "../../../domain/tracker/failure.ts"
import { Created } from "../../../domain/api/jira.ts"
import type { StepContext } from "../../../services/run/Handlers.ts"
import { Jira } from "../../../services/tracker/Jira.ts"
import { writeOnce } from "../outside.ts"

const PROPOSAL = "proposal "
export const EPIC = "epic"
export const taskKey = (task: Task): string => `task ${nameOf(task)}`
export const blockKey = (block: Block): string => `link ${linkName(block)}`

const Proposal = Schema.Struct({
  ...Breakdown.fields,
  /** How many pieces of guidance the run had by then. */
  guided: Schema.Int
})
type Proposal = typeof Proposal.Type
const Stored = Schema.toCodecJson(Schema.toType(Proposal))

export const projectIn = ({ settings }: Plan): string => settings.jira?.project?.trim().toUpperCase() ?? ""

/** Kept with the run's effects, because those outlast a retry and a step's output does not. */
export const propose = (context: StepContext, breakdown: Breakdown): Effect.Effect<Proposal, StoreFailed> =>
  context.once(`${PROPOSAL}${context.step.id} ${context.step.attempt}`, {
    result: Stored,
    find: Effect.undefined,
    act: Effect.succeed({ ...breakdown, guided: context.run.guidance.length })
  })

export const latestProposal = ({ effects }: Run): Effect.Effect<Proposal | undefined> => {
  const [, latest] = [...effects].findLast(([key, { result }]) => key.startsWith(PROPOSAL) && result) ?? []
  return latest?.result ? Effect.orDie(Schema.decodeEffect(Stored)(latest.result)) : Effect.undefined
}

/** Every proposal keeps the tickets made before it, so the latest one names them all. */
export const madeSoFar = Effect.fnUntraced(function* (
  context: StepContext
): Effect.fn.Return<Made | undefined, TrackerFailed | StoreFailed, Jira> {
  const { effects, plan } = context.run
  const jira = yield* Jira
  /** A create that got no answer may have happened, so Jira is asked. */
  const lookUp = (key: string): Effect.Effect<Created | undefined, TrackerFailed | StoreFailed> =>
    effects.has(key)
      ? writeOnce<Created, TrackerFailed | "absent", never>(context, key, (mark) => ({
          result: Created,
          find: jira.findCreated(projectIn(plan), mark),
          act: Effect.fail("absent")
        })).pipe(Effect.catch((error) => (error === "absent" ? Effect.undefined : Effect.fail(error))))
      : Effect.undefined

  const proposal = yield* latestProposal(context.run)
  const epic = yield* lookUp(EPIC)
  if (proposal === undefined || epic === undefined) return undefined
  const tasks = yield* Effect.forEach(proposal.tasks, (task) =>
    Effect.map(lookUp(taskKey(task)), (found) => (found ? [{ ...task, key: found.key }] : []))
  )
  return {
    epic: { ...proposal.epic, key: epic.key },
    tasks: tasks.flat(),
    blocks: blocksIn(proposal).filter((block) => effects.has(blockKey(block)))
  }
})
