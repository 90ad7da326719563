import { Context, type Effect, type Scope } from "effect"
import type { RunSettings } from "../../domain/settings/settings.ts"
import type { Program, SpawnFailed } from "../system/Processes.ts"

/** A directory in which a CLI keeps its login and conversations. Names are relative to it. */
export interface StateDirectory {
  readonly path: string
  /**
   * What the CLI would run or obey in the user's own sessions, which is read-only. One that is missing is made first,
   * so that the agent cannot: empty, or as a directory if its name ends in a slash.
   */
  readonly guarded?: ReadonlyArray<string>
  /** The same, for what is rare, or would mean something even when empty. One that appears is set aside afterwards. */
  readonly watched?: ReadonlyArray<string>
  /** Directories that start empty and do not last. */
  readonly throwaway?: ReadonlyArray<string>
}

/** What a program needs of the user's home. Paths are absolute, and need not exist. */
export interface Needs {
  readonly state?: ReadonlyArray<StateDirectory>
  /** In a directory among these it may add files, which do not last. */
  readonly read?: ReadonlyArray<string>
  readonly write?: ReadonlyArray<string>
  /** Files that it gets its own copy of. */
  readonly copies?: ReadonlyArray<string>
}

export interface Reach extends Needs {
  /** Only `read` may not write to the program's directory, or to the package managers' caches. */
  readonly role: "read" | "edit" | "setup"
  /** The user's checkout. */
  readonly project: string | undefined
  readonly settings: RunSettings
}

export type Command = Pick<Program, "command" | "args">

export interface Hooks extends Pick<Reach, "project" | "settings"> {
  readonly directory: string
  readonly gitDir: string
  readonly workspace: string
}

export interface Enclosure {
  /** The program that runs `program` confined. */
  wrap(program: Program, reach: Reach): Effect.Effect<Program, SpawnFailed, Scope.Scope>
  /** A command by which the confined program talks, on stdin and stdout, to `server`, which runs outside. */
  bridge(server: Program): Effect.Effect<Command, SpawnFailed, Scope.Scope>
  /** A directory of git hooks, for a commit or push in the workspace, that run the given ones confined. */
  hooks(hooks: Hooks): Effect.Effect<string, SpawnFailed, Scope.Scope>
}

/** Keeps agents, setup and git hooks, which have the network, from the user's files and secrets, beyond what `confine` grants. */
export class Confinement extends Context.Service<
  Confinement,
  {
    /** What to tell the user, if programs should be confined and cannot be on this machine. `nested` names one that has a sandbox of its own, which must work inside. */
    warning(settings: RunSettings, nested?: string): Effect.Effect<string | undefined>
    /** None with `sandbox: host`, or where there is a warning. */
    open(settings: RunSettings, nested?: string): Effect.Effect<Enclosure | undefined, SpawnFailed, Scope.Scope>
  }
>()("rick/Confinement") {}
