/** Tells the `notify` commands and webhooks when a run ends or needs a person. */
import { Effect, Result } from "effect"
import { FetchHttpClient, HttpBody, HttpClient } from "effect/http"
import { ENDINGS, type RunEvent } from "../../domain/run/events.ts"
import { replay } from "../../domain/run/evolve.ts"
import { ready } from "../../domain/run/ready.ts"
import { isActive, type Run } from "../../domain/run/run.ts"
import { type RunStatus, statusOf } from "../../domain/run/status.ts"
import { headline, shortId } from "../../domain/text.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import type { Subscriber } from "../../services/run/Subscribers.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Processes } from "../../services/system/Processes.ts"
import { Settings } from "../../services/system/Settings.ts"

const PATIENCE = "20 seconds"

const sentence = (run: RunStatus, { type }: RunEvent): string => {
  const detail =
    run.error ?? run.waiting_on ?? run.pr_url ?? (run.branch === null ? "" : `The commit is on ${run.branch}.`)
  return `Rick run ${shortId(run.workflow_id)} ${type.replace(/^\w+\./, "")}: ${run.title}\n${headline(detail, 400)}`.trimEnd()
}

/** A webhook's path is its secret, so only its host is ever named. */
const post = (url: string, body: string): Effect.Effect<void, { readonly message: string }> =>
  HttpClient.post(url, { body: HttpBody.text(body, "application/json") }).pipe(
    Effect.timeout(PATIENCE),
    Effect.match({
      onSuccess: ({ status }) => (status < 300 ? undefined : `answered ${status}`),
      onFailure: () => "did not answer"
    }),
    Effect.flatMap((problem) =>
      problem === undefined
        ? Effect.void
        : Effect.fail({ message: `The webhook at ${URL.parse(url)?.host} ${problem}.` })
    ),
    Effect.provide(FetchHttpClient.layer)
  )

/** Whoever asked for a pause knows of it, and a wait is news only if it is long and no fallback ends it. */
const isNews = (event: RunEvent, run: Run): boolean => {
  if (event.type === "workflow.paused") return event.payload.kind !== "operator"
  if (event.type !== "persona.waiting") return true
  const later = new Date(Date.parse(event.timestamp) + run.plan.settings.timeouts.stall).toISOString()
  return isActive(run) && !ready(run, later).some(({ id }) => id === event.payload.persona)
}

/** The run's words reach the command as variables and on stdin, never as part of its text. */
const runCommand = Effect.fnUntraced(function* (command: string, run: Run, text: string, body: string) {
  const processes = yield* Processes
  const { home, variables } = yield* Environment
  const env = {
    ...variables,
    PATH: run.plan.settings.path,
    RICK_RUN_ID: run.id,
    RICK_STATUS: statusOf(run).status,
    RICK_MESSAGE: text
  }
  const program = { command: "/bin/sh", args: ["-c", command], cwd: home, env, stdin: `${body}\n` }
  const { code, stderr } = yield* Effect.timeoutOrElse(processes.run(program), {
    duration: PATIENCE,
    orElse: () => Effect.succeed({ code: 124, stderr: `no end after ${PATIENCE}` })
  })
  if (code !== 0) return yield* Effect.fail({ message: `The notify command exited with ${code}: ${stderr}` })
})

/** Tells every target that is not in `told`, and adds those that heard. One that fails does not hold up the others. */
const tellOthers = Effect.fnUntraced(function* (event: RunEvent, told: Set<string>) {
  // As it was at the event, which may be long ago.
  const run = replay((yield* (yield* EventStore).stream(event.correlation_id)).slice(0, event.version))
  if (run === undefined || !isNews(event, run)) return
  const status = statusOf(run)
  const text = sentence(status, event)
  const body = JSON.stringify({ text, event: event.type, event_id: event.id, ...status })
  const tell = Effect.fnUntraced(function* (target: string) {
    yield* /^https?:\/\//i.test(target) ? post(target, body) : runCommand(target, run, text, body)
    told.add(target)
  }, Effect.result)
  const targets = (yield* (yield* Settings).notify(run.plan.repo?.path)).filter((target) => !told.has(target))
  yield* Effect.fromResult(Result.all(yield* Effect.forEach(targets, tell, { concurrency: "unbounded" })))
})

export const notifying = (): Subscriber<EventStore | Settings | Processes | Environment> => {
  /** Who has heard of each event that some target still has not, so that a retry does not tell them again. */
  const toldOf = new Map<string, Set<string>>()
  return {
    name: "notify",
    anywhere: true,
    types: [...ENDINGS, "workflow.paused", "workflow.stalled", "persona.waiting"],
    handle: Effect.fnUntraced(function* (event) {
      const told = toldOf.get(event.id) ?? new Set()
      toldOf.set(event.id, told)
      yield* tellOthers(event, told)
      toldOf.delete(event.id)
    })
  }
}
