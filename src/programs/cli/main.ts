/** Parses the command line, runs the command, and turns however it ends into a message and an exit code. */
import { Cause, Console, Effect, type Terminal } from "effect"
import { CliConfig, CliError, CliOutput, Command, GlobalFlag } from "effect/cli"
import type { RickError } from "../../domain/errors.ts"
import { Environment } from "../../services/system/Environment.ts"
import { approve, cancel, guide, pause, publish, reject, resume, retry } from "./control.ts"
import { harmless } from "./format.ts"
import { init, type InitOptions } from "./init.ts"
import { diff, events, find, logs, status } from "./inspect.ts"
import { memory } from "./memory.ts"
import { type Exit, root } from "./root.ts"
import { run, wait } from "./run.ts"
import { demo, hook, mcp, serve, type ServerOptions, stop } from "./server.ts"
import { stats } from "./stats.ts"
import { ui } from "./ui.ts"
import { upkeep } from "./upkeep.ts"
import { waves } from "./waves.ts"
import { workflows } from "./workflows.ts"

const BAD_INPUT = 2

/** A mistake gets its own message on stderr, below, rather than a page of help on stdout. */
const presenter: CliOutput.Presenter = {
  present: (event) => (event._tag === "InvalidInvocation" ? Effect.void : CliOutput.defaultPresenter.present(event))
}

export interface Processes<R, I> {
  serve(options: ServerOptions): Effect.Effect<void, RickError | Exit, R>
  init(options: InitOptions): Effect.Effect<void, RickError | Exit | Terminal.QuitError, I>
  readonly demo: Effect.Effect<void, RickError | Exit, R>
}

/** Returns the exit code. */
export const main = Effect.fnUntraced(function* <R, I>(args: ReadonlyArray<string>, processes: Processes<R, I>) {
  const { version } = yield* Environment
  const command = Command.withSubcommands(root, [
    run,
    status,
    wait,
    logs,
    diff,
    events,
    find,
    stats,
    pause,
    resume,
    cancel,
    retry,
    approve,
    reject,
    guide,
    publish,
    waves,
    workflows,
    ...upkeep,
    init(processes.init),
    memory,
    ui,
    hook,
    mcp,
    serve(processes.serve),
    stop,
    demo(processes.demo)
  ])
  const fail = (type: string, message: string, code: number): Effect.Effect<number> =>
    Console.error(harmless(message)).pipe(
      Effect.andThen(args.includes("--json") ? Console.log(JSON.stringify({ error: message, type })) : Effect.void),
      Effect.as(code)
    )

  return yield* Command.runWith(command, { version })(args).pipe(
    Effect.provideService(CliOutput.Presenter, presenter),
    Effect.provideService(CliConfig.CliConfig, {
      builtIns: [GlobalFlag.Help, GlobalFlag.Version, GlobalFlag.Completions]
    }),
    Effect.as(0),
    Effect.catch((error) => {
      if (error._tag === "Exit") return Effect.succeed(error.code)
      if (error._tag === "ShowHelp") {
        const lines = [...error.errors.map(({ message }) => message), `See \`${error.commandPath.join(" ")} --help\`.`]
        return error.errors.length === 0 ? Effect.succeed(0) : fail("Refused", lines.join("\n"), BAD_INPUT)
      }
      const isBadInput = CliError.isCliError(error) || error._tag === "Refused" || error._tag === "SandboxUnavailable"
      return fail(error._tag, error.message, isBadInput ? BAD_INPUT : 1)
    }),
    Effect.catchDefect((defect) =>
      fail("Defect", `Rick hit an unexpected error:\n${Cause.pretty(Cause.die(defect))}`, 1)
    )
  )
})
