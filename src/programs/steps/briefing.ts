/** A step's briefing from the project's memory. It is stored with the run, and a run never fails for want of one. */
import { Cause, Effect, Option } from "effect"
import { redact } from "../../domain/capture/redact.ts"
import type { StoreFailed } from "../../domain/errors.ts"
import type { StepBriefing } from "../../domain/memory/lessons/lesson.ts"
import { STEP_BRIEFING_BUDGET } from "../../domain/memory/lessons/stepBriefing.ts"
import { Briefed, briefingKey, memoryProblem } from "../../domain/run/briefings.ts"
import { clip, headline } from "../../domain/text.ts"
import { MemoryApi, withMemory } from "../../services/memory/MemoryApi.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import type { StepContext } from "../../services/run/Handlers.ts"
import type { Git } from "../../services/workspace/Git.ts"
import { changedSince, isOutsiders, learnPending } from "../background/learn.ts"
import { hasMemory, locateProject } from "../hook/project.ts"

const PATIENCE_SECONDS = 5
const NOTHING: StepBriefing = { text: "", lessons: [] }

const consult = Effect.fnUntraced(function* ({ run, step }: StepContext, project: string) {
  const { prompt, repo } = run.plan
  // A stranger may read the answer, and so does not get to ask what the project remembers.
  if (yield* isOutsiders(run)) return NOTHING
  if (repo) yield* learnPending(repo.git_dir)
  if (!hasMemory(locateProject(project)?.root ?? project)) return NOTHING
  const files = (yield* changedSince(run, repo?.base_tree ?? null)).slice(0, 200)
  const request = { task: prompt.slice(0, 4000), role: step.id, files, base: repo?.base ?? "HEAD" }
  return yield* withMemory((memory) => memory.briefStep({ project, ...request }))
})

export const briefingFor = Effect.fnUntraced(function* (
  context: StepContext
): Effect.fn.Return<string | undefined, StoreFailed, EventStore | Git> {
  const { run, step } = context
  const memory = yield* Effect.serviceOption(MemoryApi)
  const project = run.plan.repo?.path ?? run.plan.job?.work_dir
  if (Option.isNone(memory) || project === undefined) return undefined
  const store = yield* EventStore
  const key = briefingKey(step)
  // A run waits for a memory that does not answer only once.
  if (memoryProblem(run) !== undefined && !run.effects.has(key)) return undefined

  const own = { persona: step.id, attempt: step.attempt }
  const act = consult(context, project).pipe(
    Effect.provideService(MemoryApi, memory.value),
    Effect.timeoutOrElse({
      duration: PATIENCE_SECONDS * 1000,
      orElse: () => Effect.fail({ message: `It did not answer in ${PATIENCE_SECONDS} s. Try \`rick memory status\`.` })
    }),
    Effect.catchDefect((defect) => Effect.fail({ message: Cause.pretty(Cause.die(defect)) })),
    Effect.matchEffect({
      onFailure: ({ message }) =>
        Effect.succeed<Briefed>({ ...own, lessons: [], problem: headline(redact(message), 500) }),
      onSuccess: ({ lessons, text }) => {
        const entry = { step: step.id, round: step.round, attempt: step.attempt, kind: "briefing" } as const
        const kept = text && clip(redact(text), STEP_BRIEFING_BUDGET)
        const stored = kept ? store.appendTexts(run.id, [{ ...entry, text: kept }]) : Effect.void
        return Effect.as(stored, { ...own, lessons, problem: null })
      }
    })
  )
  const { attempt } = yield* context.once(key, { result: Briefed, find: Effect.succeed(undefined), act })
  return (yield* store.texts(run.id, { step: step.id, attempt, kind: "briefing" }, { limit: 1 })).items[0]?.text
})
