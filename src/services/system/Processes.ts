import { Context, type Effect, Schema } from "effect"
import type { Variables } from "../../domain/settings/variables.ts"

export interface Program {
  readonly command: string
  readonly args: ReadonlyArray<string>
  readonly cwd: string
  /** The whole environment. Nothing is inherited. */
  readonly env: Variables
  readonly stdin?: string | undefined
}

export interface Output {
  /** 128 plus the signal's number when a signal ended the program. */
  readonly code: number
  readonly stdout: string
  readonly stderr: string
}

export type OnLine = (line: string, from: "stdout" | "stderr") => Effect.Effect<void>

export class SpawnFailed extends Schema.TaggedError<SpawnFailed>()("SpawnFailed", { message: Schema.String }) {}

/** Every child process starts here, so that none outlives its caller or, for long, a crash. */
export class Processes extends Context.Service<
  Processes,
  {
    /** Runs a well-behaved program to its end. Interruption ends its process group. */
    run(program: Program): Effect.Effect<Output, SpawnFailed>
    /** Runs any program, line by line. However it ends, so do all its descendants, in whatever process group. */
    stream(program: Program, onLine: OnLine): Effect.Effect<number, SpawnFailed>
    /** The executable that `name` stands for on `path`. */
    which(name: string, path: string): Effect.Effect<string | undefined>
    /** Ends whatever an earlier holder of this event store left running. */
    readonly endOrphans: Effect.Effect<void>
  }
>()("rick/Processes") {}
