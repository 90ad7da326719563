import type { Effect, Scope } from "effect"
import type { Program } from "../../services/system/Processes.ts"
import type { Policy } from "./policy.ts"

/** One way to confine a program. */
export interface Driver {
  /** The program that runs `program` under `policy`. `scratch` is a private directory that lasts as long as the scope. */
  wrap(
    program: Program,
    policy: Policy,
    scratch: string
  ): Effect.Effect<Program, { readonly message: string }, Scope.Scope>
  /** What to do about it, given what a failed probe printed. */
  fix(output: string): string
}
