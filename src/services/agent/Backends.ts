import { Context, type Effect, Schema } from "effect"
import type { Usage } from "../../domain/agent/usage.ts"
import type { Refused } from "../../domain/errors.ts"
import type { RunSettings } from "../../domain/settings/settings.ts"

export interface AgentRequest {
  readonly backend: string
  readonly model?: string | undefined
  readonly prompt: string
  readonly cwd: string
  readonly access: "read" | "edit"
  /** Takes even the reading tools from an agent with `read` access, as far as its CLI can. */
  readonly toolless?: boolean
  /** Commands that an editing agent may run, each with any further arguments. */
  readonly allow: ReadonlyArray<string>
  /** A conversation of this backend's to continue. If it is gone, the agent starts afresh. */
  readonly conversation?: string | undefined
  /** Only what `conversation` has not heard. It may be sent in place of `prompt`, but never to a fresh start. */
  readonly followUp?: string | undefined
  readonly run: string
  readonly step: string
  readonly round: number
  /** The user's checkout, against which a relative command is resolved. */
  readonly project?: string | undefined
  /** A stranger may read the answer, so the agent gets no tool for the project's memory. */
  readonly withoutMemory?: boolean | undefined
  readonly settings: RunSettings
}

export type AgentProgress =
  | { readonly type: "conversation"; readonly id: string }
  /** Something that the agent said or did. */
  | { readonly type: "activity"; readonly text: string }
  /** Everything spent in this call so far. */
  | { readonly type: "usage"; readonly usage: Usage }
  | { readonly type: "denied"; readonly tool: string }

export class AgentFailed extends Schema.TaggedError<AgentFailed>()("AgentFailed", {
  /** `transient` is the provider's trouble, and `crash` the program's. */
  kind: Schema.Literals(["auth", "quota", "timeout", "idle", "transient", "crash"]),
  message: Schema.String,
  /** When a spent quota resets, in milliseconds since the epoch. */
  resetsAt: Schema.optional(Schema.Finite)
}) {}

/** The AI agents that do and judge the work. */
export class Backends extends Context.Service<
  Backends,
  {
    /** Checks that the backend can start, and returns its name. With no name, picks the first one found. */
    choose(name: string | undefined, settings: RunSettings, project?: string): Effect.Effect<string, Refused>
    /** What the user should know before a backend starts, such as that it cannot be confined. */
    warning?(name: string, settings: RunSettings): Effect.Effect<string | undefined>
    /** Returns the agent's answer. Interruption ends the agent and everything that it started. */
    ask(
      request: AgentRequest,
      onProgress: (progress: AgentProgress) => Effect.Effect<void>
    ): Effect.Effect<string, AgentFailed>
  }
>()("rick/Backends") {}
