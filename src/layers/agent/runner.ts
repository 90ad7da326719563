/** The one runner of agent programs: it starts them, keeps their deadlines, and cleans up after them. */
import { Clock, Deferred, Duration, Effect } from "effect"
import { AgentFailed, type AgentProgress, type AgentRequest } from "../../services/agent/Backends.ts"
import type { Processes, Program } from "../../services/system/Processes.ts"
import type { AgentCli } from "./agentCli.ts"

/** How long a program that has answered gets to exit by itself. */
const EXIT_GRACE = "3 seconds"
const STDERR_LINES = 200

const spoken = (millis: number): string => Duration.format(Duration.millis(millis))

export const runAgent = Effect.fnUntraced(function* (
  processes: Processes["Service"],
  cli: AgentCli,
  { command, env }: Pick<Program, "command" | "env">,
  request: AgentRequest,
  onProgress: (progress: AgentProgress) => Effect.Effect<void>
): Effect.fn.Return<string, AgentFailed> {
  const { idle, step } = request.settings.timeouts
  const decoder = cli.decoder()
  const result = yield* Deferred.make<string, AgentFailed>()
  const tools = new Set<string>()
  const stderr: Array<string> = []
  let heardAt = yield* Clock.currentTimeMillis

  const onLine = Effect.fnUntraced(function* (line: string, from: "stdout" | "stderr") {
    heardAt = yield* Clock.currentTimeMillis
    if (from === "stderr" && stderr.push(line) > STDERR_LINES) stderr.shift()
    for (const event of decoder.line(line, from)) {
      if (event.type === "answer") yield* Deferred.succeed(result, event.text)
      else if (event.type === "failure") yield* Deferred.fail(result, event.failure)
      else if (event.type !== "tool") yield* onProgress(event)
      else if (event.running) tools.add(event.id)
      else tools.delete(event.id)
    }
  })

  const exited = processes
    .stream({ command, args: cli.args(request), cwd: request.cwd, env, stdin: request.prompt }, onLine)
    .pipe(
      Effect.match({
        onSuccess: (code) => decoder.exit({ code, stderr: stderr.join("\n") }),
        onFailure: ({ message }) => new AgentFailed({ kind: "crash", message })
      })
    )
  const timedOut = Effect.as(
    Effect.sleep(step),
    new AgentFailed({
      kind: "timeout",
      message: `The agent was stopped after ${spoken(step)}. Raise \`timeouts.step\` to give it longer.`
    })
  )
  const wentSilent = Effect.gen(function* () {
    for (let quiet = 0; quiet < idle; quiet = tools.size > 0 ? 0 : (yield* Clock.currentTimeMillis) - heardAt) {
      yield* Effect.sleep(idle - quiet)
    }
    return new AgentFailed({ kind: "idle", message: `The agent was silent for ${spoken(idle)} (\`timeouts.idle\`).` })
  })
  const lingered = Effect.match(Deferred.await(result), {
    onSuccess: (text) => text,
    onFailure: (failure) => failure
  }).pipe(Effect.tap((ending) => (typeof ending === "string" ? Effect.sleep(EXIT_GRACE) : Effect.void)))

  const ending = yield* Effect.raceAll([exited, timedOut, lingered, ...(cli.reportsProgress ? [wentSilent] : [])])
  // A result that arrived stands, however the program then ended.
  yield* typeof ending === "string" ? Deferred.succeed(result, ending) : Deferred.fail(result, ending)
  return yield* Deferred.await(result)
})
