/** Tells the `notify` commands and webhooks when a run ends or needs a person. */
import { Effect } from "effect"
import { FetchHttpClient, HttpBody, HttpClient } from "effect/http"
import type { RunEvent } from "../../domain/run/events.ts"
import { replay } from "../../domain/run/evolve.ts"
import { type RunStatus, statusOf } from "../../domain/run/status.ts"
import { headline, shortId } from "../../domain/text.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import type { Subscriber } from "../../services/run/Subscribers.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Processes } from "../../services/system/Processes.ts"
import { Settings } from "../../services/system/Settings.ts"

const PATIENCE = "20 seconds"

const sentence = (run: RunStatus, { type }: RunEvent): string => {
  const detail = run.error ?? run.waiting_on ?? (run.branch === null ? "" : `The commit is on ${run.branch}.`)
  return `Rick run ${shortId(run.workflow_id)} ${type.replace("workflow.", "")}: ${run.title}\n${headline(detail, 400)}`.trimEnd()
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

export const notify: Subscriber<EventStore | Settings | Processes | Environment> = {
  name: "notify",
  types: ["workflow.completed", "workflow.failed", "workflow.cancelled", "workflow.paused", "workflow.stalled"],
  handle: Effect.fnUntraced(function* (event) {
    // Whoever asked for a pause knows of it.
    if (event.type === "workflow.paused" && event.payload.kind === "operator") return
    const settings = yield* Settings
    const processes = yield* Processes
    const { home } = yield* Environment
    // As it was at the event, which may be long ago.
    const run = replay((yield* (yield* EventStore).stream(event.correlation_id)).slice(0, event.version))
    if (run === undefined) return
    const status = statusOf(run)
    const text = sentence(status, event)
    const body = JSON.stringify({ text, event: event.type, event_id: event.id, ...status })

    const runCommand = Effect.fnUntraced(function* (command: string) {
      // The run's words reach the command as variables and on stdin, never as part of its text.
      const env = {
        ...(yield* settings.variables),
        PATH: run.plan.settings.path,
        RICK_RUN_ID: run.id,
        RICK_STATUS: status.status,
        RICK_MESSAGE: text
      }
      const program = { command: "/bin/sh", args: ["-c", command], cwd: home, env, stdin: `${body}\n` }
      const { code, stderr } = yield* Effect.timeoutOrElse(processes.run(program), {
        duration: PATIENCE,
        orElse: () => Effect.succeed({ code: 124, stderr: `no end after ${PATIENCE}` })
      })
      if (code !== 0) return yield* Effect.fail({ message: `The notify command exited with ${code}: ${stderr}` })
    })
    // One that fails does not keep the others from hearing.
    const targets = yield* settings.notify(run.plan.repo?.path)
    const results = yield* Effect.forEach(targets, (target) =>
      Effect.result(/^https?:\/\//i.test(target) ? post(target, body) : runCommand(target))
    )
    for (const result of results) if (result._tag === "Failure") return yield* Effect.fail(result.failure)
  })
}
