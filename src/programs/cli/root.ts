/** The `rick` command itself, and what every subcommand shares: `--json`, the caller, and the way to end. */
import { Console, Data, Effect, Stream } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import { resolve } from "node:path"
import type { Caller } from "../../domain/api/runs.ts"
import { IDENTITY } from "../../domain/settings/identity.ts"
import { isOn, matching } from "../../domain/settings/variables.ts"
import { Environment } from "../../services/system/Environment.ts"

export const toggle = (name: string, description: string): Flag.Flag<boolean> =>
  Flag.Boolean(name).pipe(Flag.withDescription(description), Flag.withDefault(false))

export const option = (name: string, placeholder: string, description: string): Flag.Flag<string | undefined> =>
  Flag.String(name).pipe(Flag.withMetavar(placeholder), Flag.withDescription(description), Flag.withDefault(undefined))

export const runId: Argument.Argument<string> = Argument.String("id").pipe(
  Argument.withDescription("A run's id, or any unique prefix")
)

export const root = Command.make("rick").pipe(
  Command.withSharedFlags({ json: toggle("json", "Print one JSON value on stdout") }),
  Command.withDescription("Takes a prompt through a graph of AI coding agents to a reviewed, tested commit")
)

export type Root = Command.CommandContext<"rick">

/** Ends the program with this code. Everything has been said. */
export class Exit extends Data.TaggedError("Exit")<{ readonly code: number }> {}

/** Prints a command's result, as JSON or for a person. */
export const report = (value: unknown, text: () => string): Effect.Effect<void, never, Root> =>
  Effect.flatMap(root, ({ json }) => Console.log(json ? JSON.stringify(value) : text()))

const readerHasGone = Effect.callback<void>((resume) => {
  const done = (): void => resume(Effect.void)
  process.stdout.once("error", done)
  return Effect.sync(() => void process.stdout.off("error", done))
})

const readerHasCaughtUp = Effect.callback<void>((resume) => {
  const done = (): void => resume(Effect.void)
  if (!process.stdout.writableNeedDrain) return done()
  process.stdout.once("drain", done)
  return Effect.sync(() => void process.stdout.off("drain", done))
})

/** Keeps pace with whoever reads stdout, so that no output piles up, and ends early when they have gone, as after `| head`. */
export const whileRead = <A, E, R>(stream: Stream.Stream<A, E, R>): Stream.Stream<A, E, R> =>
  Stream.interruptWhen(
    Stream.mapArrayEffect(stream, (some) => Effect.as(readerHasCaughtUp, some)),
    readerHasGone
  )

export const callerIn = (project?: string): Effect.Effect<Caller, never, Environment> =>
  Effect.map(Environment, ({ cwd, variables }) => ({
    project: resolve(cwd, project ?? ""),
    path: variables.PATH,
    identity: matching(variables, IDENTITY),
    skip_gate: isOn(variables.RICK_DISABLE_QUALITY_GATE)
  }))
