import { Effect, type FileSystem, type Scope } from "effect"
import type { Environment } from "../../services/system/Environment.ts"
import { type OnLine, Processes, type Program } from "../../services/system/Processes.ts"
import type { Check } from "../../services/workspace/Sandbox.ts"
import { type Policy, policyFor } from "./policy.ts"

export interface Failure {
  readonly message: string
}

export type RunnerServices = Processes | Environment | FileSystem.FileSystem

/** One value of the `sandbox` setting. */
export interface Runner {
  /** Gives the exit code of `program`, which is the check as it would run unconfined. `scratch` is a private directory. */
  run(
    job: { readonly check: Check; readonly program: Program; readonly scratch: string },
    onLine: OnLine
  ): Effect.Effect<number, Failure, RunnerServices | Scope.Scope>
  /** What to do about it, given why the probe failed. */
  fix(reason: string): string
}

/** Left to the system, a relative entry on PATH would let the tree under work supply the sandbox itself. */
export const located = Effect.fnUntraced(function* (name: string, path: string) {
  const found = yield* (yield* Processes).which(name, path)
  return found ?? (yield* Effect.fail({ message: `${name} is not installed or not on PATH` }))
})

export const policyOf = (check: Check, environment: Environment["Service"]): Effect.Effect<Policy, Failure> =>
  Effect.try({ try: () => policyFor(check, environment), catch: (cause) => ({ message: String(cause) }) })
