/** The one runner of agent programs: it starts them, keeps their deadlines, and cleans up after them. */
import { Clock, Deferred, Duration, Effect, type FileSystem, type Scope } from "effect"
import { hinted, HINTS, REFUSED_WRITE } from "../../domain/settings/confine.ts"
import { AgentFailed, type AgentProgress, type AgentRequest } from "../../services/agent/Backends.ts"
import type { Processes, Program } from "../../services/system/Processes.ts"
import type { Enclosure } from "../../services/workspace/Confinement.ts"
import type { AgentCli } from "./agentCli.ts"
import type { RecallServer } from "./recall.ts"

/** How long a program that has answered gets to exit by itself. */
const EXIT_GRACE = "3 seconds"
const STDERR_LINES = 200
const LONGEST_TICK_MS = 1000

const spoken = (millis: number): string => Duration.format(Duration.millis(millis))

interface Agent extends Pick<Program, "command" | "env"> {
  readonly recall: RecallServer | undefined
  readonly enclosure: Enclosure | undefined
}

const notStarted = ({ message }: { readonly message: string }): AgentFailed =>
  new AgentFailed({ kind: "crash", message: `The agent could not be started: ${message}` })

const withHint = (failure: AgentFailed): AgentFailed => {
  const { kind, message } = failure
  if (kind === "auth") return new AgentFailed({ kind, message: `${message}\n${HINTS.login}` })
  return kind === "crash" ? new AgentFailed({ kind, message: hinted(message, HINTS.agent) }) : failure
}

const runOnce = Effect.fnUntraced(function* (
  processes: Processes["Service"],
  cli: AgentCli,
  { command, enclosure, env, recall }: Agent,
  request: AgentRequest,
  onProgress: (progress: AgentProgress) => Effect.Effect<void>
): Effect.fn.Return<string, AgentFailed, FileSystem.FileSystem | Scope.Scope> {
  const { idle, step } = request.settings.timeouts
  const { args, decoder, ...launch } = yield* Effect.catchTag(
    cli.launch(request, env, recall),
    "PlatformError",
    notStarted
  )
  const result = yield* Deferred.make<string, AgentFailed>()
  const tools = new Set<string>()
  const stderr: Array<string> = []
  let wasHeard = false
  let owesHint = enclosure !== undefined

  const onLine = Effect.fnUntraced(function* (line: string, from: "stdout" | "stderr") {
    wasHeard = true
    if (from === "stderr" && stderr.push(line) > STDERR_LINES) stderr.shift()
    for (const event of decoder.line(line, from, yield* Clock.currentTimeMillis)) {
      if (event.type === "answer") yield* Deferred.succeed(result, event.text)
      else if (event.type === "failure") yield* Deferred.fail(result, event.failure)
      else if (event.type !== "tool") yield* onProgress(event)
      else if (event.running) tools.add(event.id)
      else tools.delete(event.id)
    }
    if (owesHint && REFUSED_WRITE.test(line)) {
      owesHint = false
      yield* onProgress({ type: "activity", text: HINTS.agent })
    }
  })

  const plain = {
    command,
    args,
    cwd: request.cwd,
    env: { ...env, ...launch.env },
    stdin: launch.stdin ?? request.prompt
  }
  const reach = { ...cli.needs?.(env), role: request.access, project: request.project, settings: request.settings }
  const program = enclosure ? yield* Effect.mapError(enclosure.wrap(plain, reach), notStarted) : plain
  const exited = Effect.matchEffect(processes.stream(program, onLine), {
    onSuccess: (code) =>
      Effect.map(Clock.currentTimeMillis, (now) => decoder.exit({ code, stderr: stderr.join("\n") }, now)),
    onFailure: ({ message }) => Effect.succeed(new AgentFailed({ kind: "crash", message }))
  })
  // Time is counted in ticks and not read from a clock, so a machine that sleeps for hours loses one tick.
  const overdue = Effect.gen(function* () {
    const tick = Math.min(LONGEST_TICK_MS, idle / 4, step / 4)
    for (let awake = 0, quiet = 0; awake < step; awake += tick) {
      yield* Effect.sleep(tick)
      quiet = wasHeard || tools.size > 0 || !cli.reportsProgress ? 0 : quiet + tick
      wasHeard = false
      if (quiet >= idle)
        return new AgentFailed({
          kind: "idle",
          message: `The agent was silent for ${spoken(idle)} (\`timeouts.idle\`).`
        })
    }
    return new AgentFailed({
      kind: "timeout",
      message: `The agent was stopped after ${spoken(step)}. Raise \`timeouts.step\` to give it longer.`
    })
  })
  const lingered = Effect.match(Deferred.await(result), {
    onSuccess: (text) => text,
    onFailure: (failure) => failure
  }).pipe(Effect.tap((ending) => (typeof ending === "string" ? Effect.sleep(EXIT_GRACE) : Effect.void)))

  const ending = yield* Effect.raceAll([exited, overdue, lingered])
  // A result that arrived stands, however the program then ended.
  yield* typeof ending === "string" ? Deferred.succeed(result, ending) : Deferred.fail(result, ending)
  return yield* Effect.mapError(Deferred.await(result), (failure) => (enclosure ? withHint(failure) : failure))
}, Effect.scoped)

/** A follow-up makes sense only in its conversation. If that is gone, or too long to go on, the whole prompt starts another. */
export const runAgent: typeof runOnce = Effect.fnUntraced(function* (processes, cli, agent, request, onProgress) {
  const { conversation, followUp } = request
  if (followUp === undefined || conversation === undefined || cli.forgot === undefined)
    return yield* runOnce(processes, cli, agent, request, onProgress)

  const lost = yield* Deferred.make<undefined>()
  let hasWorked = false
  const watch = (progress: AgentProgress): Effect.Effect<void> => {
    if (progress.type === "conversation" && progress.id !== conversation)
      return Effect.andThen(Deferred.succeed(lost, undefined), Effect.never)
    hasWorked ||= progress.type === "usage" && progress.usage.output > 0
    return onProgress(progress)
  }
  const answer = yield* runOnce(processes, cli, agent, { ...request, prompt: followUp }, watch).pipe(
    Effect.catchIf(
      ({ kind }) => kind === "crash" && !hasWorked,
      () => Effect.undefined
    ),
    Effect.raceFirst(Deferred.await(lost))
  )
  return answer ?? (yield* runOnce(processes, cli, agent, { ...request, conversation: undefined }, onProgress))
})
