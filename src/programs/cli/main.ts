/** Parses the command line, runs the command, and turns however it ends into a message and an exit code. */
import { Cause, Console, Effect, type Terminal } from "effect"
import { CliConfig, CliError, CliOutput, Command, GlobalFlag } from "effect/cli"
import type { Diagnosis } from "../../domain/diagnosis.ts"
import type { RickError } from "../../domain/errors.ts"
import type { ServiceAction, ServiceOutcome } from "../../domain/loginService.ts"
import { Environment } from "../../services/system/Environment.ts"
import { completions } from "./completions.ts"
import { approve, cancel, guide, pause, publish, reject, resume, retry } from "./control.ts"
import { doctor } from "./doctor.ts"
import { harmless } from "./format.ts"
import { describeMistake, help, presenter, respelled } from "./help.ts"
import { init, type InitOptions } from "./init.ts"
import { diff, events, find, logs, status } from "./inspect.ts"
import { memory } from "./memory.ts"
import { type Exit, root } from "./root.ts"
import { run, wait } from "./run.ts"
import { demo, hook, mcp, serve, type ServerOptions, stop } from "./server.ts"
import { service } from "./service.ts"
import { stats } from "./stats.ts"
import { ui } from "./ui.ts"
import { upkeep } from "./upkeep.ts"
import { waves } from "./waves.ts"
import { workflows } from "./workflows.ts"

const BAD_INPUT = 2

export interface Processes<R, I, D, S> {
  serve(options: ServerOptions): Effect.Effect<void, RickError | Exit, R>
  init(options: InitOptions): Effect.Effect<void, RickError | Exit | Terminal.QuitError, I>
  readonly demo: Effect.Effect<void, RickError | Exit, R>
  readonly doctor: Effect.Effect<ReadonlyArray<Diagnosis>, RickError, D>
  service(action: ServiceAction): Effect.Effect<ServiceOutcome, RickError, S>
}

/** In the order in which a newcomer needs them. */
// oxlint-disable-next-line typescript/explicit-function-return-type -- It would list what every command needs.
export const commandTree = <R, I, D, S>(processes: Processes<R, I, D, S>) =>
  Command.withSubcommands(root, [
    { group: "Start here", commands: [demo(processes.demo), init(processes.init), doctor(processes.doctor), run, ui] },
    { group: "Look at runs", commands: [status, wait, logs, diff, events, find, stats] },
    { group: "Steer a run", commands: [pause, resume, cancel, retry, approve, reject, guide, publish] },
    { group: "Memory and planning", commands: [memory, workflows, waves] },
    { group: "Upkeep", commands: upkeep },
    { group: "The server and agents", commands: [serve(processes.serve), stop, service(processes.service), mcp, hook] },
    { group: "The shell", commands: [completions((): Command.Command.Any => commandTree(processes)), help] }
  ])

/** Returns the exit code. */
export const main = Effect.fnUntraced(function* <R, I, D, S>(
  args: ReadonlyArray<string>,
  processes: Processes<R, I, D, S>
) {
  const { version } = yield* Environment
  const command = commandTree(processes)
  const fail = (type: string, message: string, code: number): Effect.Effect<number> =>
    Console.error(harmless(message)).pipe(
      Effect.andThen(args.includes("--json") ? Console.log(JSON.stringify({ error: message, type })) : Effect.void),
      Effect.as(code)
    )

  return yield* Command.runWith(command, { version })(respelled(command, args)).pipe(
    Effect.provideService(CliOutput.Presenter, presenter),
    Effect.provideService(CliConfig.CliConfig, {
      builtIns: [GlobalFlag.Help, GlobalFlag.Version]
    }),
    Effect.as(0),
    Effect.catch((error) => {
      if (error._tag === "Exit") return Effect.succeed(error.code)
      if (error._tag === "ShowHelp")
        return error.errors.length === 0
          ? Effect.succeed(0)
          : fail("Refused", describeMistake(command, error), BAD_INPUT)
      const isBadInput = CliError.isCliError(error) || error._tag === "Refused" || error._tag === "SandboxUnavailable"
      return fail(error._tag, error.message, isBadInput ? BAD_INPUT : 1)
    }),
    Effect.catchDefect((defect) =>
      fail("Defect", `Rick hit an unexpected error:\n${Cause.pretty(Cause.die(defect))}`, 1)
    )
  )
})
