import { Context, type Effect } from "effect"
import type { SandboxUnavailable } from "../../domain/errors.ts"
import type { Repository } from "../../domain/run/plan.ts"
import type { RunSettings } from "../../domain/settings/settings.ts"
import type { OnLine } from "../system/Processes.ts"

export interface Check {
  /** A shell command. */
  readonly command: string
  readonly cwd: string
  /** A directory, made if need be, in which a compiler may keep its cache from one check of a run to the next. */
  readonly cache?: string
  readonly repo: Repository
  readonly settings: RunSettings
}

/**
 * Runs a command with no network, no view of the user's secrets and nothing writable but `cwd`, beyond what the `gate`
 * settings grant. With `sandbox: host` only the environment is restricted. Interruption ends its whole process tree.
 */
export class Sandbox extends Context.Service<
  Sandbox,
  {
    /** Finds out by running something whether the sandbox works. The error says how to fix it. */
    probe(settings: RunSettings): Effect.Effect<void, SandboxUnavailable>
    /** Returns the exit code. */
    run(check: Check, onLine: OnLine): Effect.Effect<number, SandboxUnavailable>
  }
>()("rick/Sandbox") {}
