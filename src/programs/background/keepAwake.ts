/** Keeps a laptop from going to sleep by itself while steps run. */
import { Effect, Queue } from "effect"
import { BASIC, HOST, matching } from "../../domain/settings/variables.ts"
import { Dispatcher } from "../../services/run/Dispatcher.ts"
import { EventBus } from "../../services/run/EventBus.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Processes } from "../../services/system/Processes.ts"

/** Each holds its lock for as long as it runs, and ends with this process even after a crash. */
const [PROGRAM = "", ...ARGS] =
  process.platform === "darwin"
    ? ["caffeinate", "-i", "-w", String(process.pid)]
    : [
        "systemd-inhibit",
        "--what=idle:sleep",
        "--who=Rick",
        "--why=Agents are at work",
        "--no-ask-password",
        "tail",
        `--pid=${process.pid}`,
        "-f",
        "/dev/null"
      ]

export const keepAwake: Effect.Effect<void, never, Dispatcher | EventBus | Environment | Processes> = Effect.gen(
  function* () {
    const dispatcher = yield* Dispatcher
    const processes = yield* Processes
    const bus = yield* EventBus
    const { home, variables } = yield* Environment
    const command = yield* processes.which(PROGRAM, variables.PATH ?? "")
    if (command === undefined) return
    const program = { command, args: ARGS, cwd: home, env: matching(variables, BASIC, HOST, /^(PATH|DBUS_\w+)$/) }
    // A machine that refuses the lock, as a container does, is not asked again until the work is over.
    const hold = Effect.andThen(
      Effect.catch(Effect.flatMap(processes.run(program), Effect.logDebug), Effect.logDebug),
      Effect.never
    )

    const untilWork = Effect.scoped(
      Effect.gen(function* () {
        const published = yield* bus.subscribe()
        if (yield* dispatcher.isWorking) return
        while (!(yield* Queue.take(published)).events.some(({ type }) => type === "persona.started"));
      })
    )
    const untilRest = Effect.repeat(Effect.delay(dispatcher.isWorking, "2 seconds"), {
      while: (isWorking) => isWorking
    })
    return yield* Effect.forever(Effect.andThen(untilWork, Effect.raceFirst(hold, untilRest)))
  }
)
