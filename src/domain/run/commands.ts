/** What can be asked of a run: by a person, by the dispatcher, and by a step while it works. */
import { Schema } from "effect"
import type { Usage } from "../agent/usage.ts"
import { type Enrichment, Injector, type Registration, type Said } from "../external/registration.ts"
import type { Hint } from "../review/hint.ts"
import type { Dispute } from "../review/ledger.ts"
import type { Verdict } from "../review/verdict.ts"
import { OptionalText } from "../schemas.ts"
import type { RunSettings } from "../settings/settings.ts"
import type { Destination, Publication } from "../tracker/subject.ts"
import type { Step } from "../workflow/definition.ts"
import type { Repository } from "./plan.ts"
import type { Wait } from "./run.ts"

export const Control = Schema.Union([
  Schema.Struct({ type: Schema.Literal("pause"), reason: OptionalText }),
  Schema.Struct({ type: Schema.Literal("resume") }),
  Schema.Struct({ type: Schema.Literal("cancel"), reason: OptionalText }),
  Schema.Struct({ type: Schema.Literal("retry"), from: OptionalText, backend: OptionalText }),
  Schema.Struct({ type: Schema.Literal("override"), reason: Schema.String, step: OptionalText }),
  Schema.Struct({
    type: Schema.Literal("guide"),
    content: Schema.String,
    target: OptionalText,
    resume: Schema.Boolean,
    injector: Injector
  }),
  Schema.Struct({ type: Schema.Literal("publish"), title: OptionalText, draft: Schema.optional(Schema.Boolean) }),
  Schema.Struct({ type: Schema.Literal("approve"), step: OptionalText, guidance: OptionalText }),
  Schema.Struct({
    type: Schema.Literal("reject"),
    step: OptionalText,
    action: Schema.Literals(["skip", "fail"]),
    reason: OptionalText
  })
])
export type Control = typeof Control.Type

export interface Addition {
  readonly steps: ReadonlyArray<Step>
  /** Steps that have not started, and now wait for the new ones. */
  readonly before: ReadonlyArray<string>
}

export interface Skip {
  readonly steps: ReadonlyArray<string>
  readonly reason: string
}

export interface Rebase {
  readonly repo: Repository
  readonly tree: string
  /** The last commit of the branch that the run pushes to, when that is what moved. */
  readonly seen?: string | undefined
}

export interface Completion {
  readonly type: "completed"
  readonly summary: string
  readonly verdict?: Verdict | undefined
  /** The tree that the step found or left in the workspace. */
  readonly tree?: string | undefined
  readonly workspace?: string | undefined
  readonly commit?: { readonly branch: string; readonly commit: string } | undefined
  readonly published?: Publication | undefined
  readonly rebase?: Rebase | undefined
  readonly skip?: Skip | undefined
  readonly add?: Addition | undefined
  readonly said?: ReadonlyArray<Said> | undefined
  readonly disputes?: ReadonlyArray<Dispute> | undefined
}

export type Outcome =
  | Completion
  | { readonly type: "hinted"; readonly hint: Hint }
  | { readonly type: "failed"; readonly error: string; readonly transient: boolean }
  | { readonly type: "waiting"; readonly wait: Wait }
  /** Only a person can clear the way. */
  | { readonly type: "blocked"; readonly reason: string }
  | { readonly type: "interrupted"; readonly reason: string }

export type Note =
  | { readonly type: "conversation"; readonly conversation: string }
  | { readonly type: "usage"; readonly backend: string; readonly usage: Usage; readonly denied: ReadonlyArray<string> }
  | { readonly type: "intent"; readonly key: string }
  | { readonly type: "effect"; readonly key: string; readonly result: Schema.Json }

/** One execution of one step. */
export interface Attempt {
  readonly persona: string
  readonly round: number
  readonly attempt: number
}

/** How things stand now, read afresh for a command that lets the run go on. */
export interface Present {
  readonly settings?: RunSettings | undefined
  /** What is in the workspace. */
  readonly tree?: string | undefined
  /** For `publish`. */
  readonly destination?: Destination | undefined
}

export type Command =
  | (Control & Present)
  | { readonly type: "stalled"; readonly reason: string }
  | { readonly type: "place"; readonly node: string; readonly repo: Repository; readonly workspace: string | undefined }
  /** The node that has the run lacks something that only a person can supply. */
  | { readonly type: "block"; readonly reason: string }
  | { readonly type: "cleaned"; readonly tree?: string | undefined }
  | { readonly type: "attach"; readonly handlers: ReadonlyArray<Registration> }
  | { readonly type: "enrich"; readonly enrichment: Enrichment }
  | ({ readonly type: "add" } & Addition)
  | {
      readonly type: "start"
      readonly steps: ReadonlyArray<string>
      readonly backends?: ReadonlyMap<string, string | undefined>
    }
  | { readonly type: "finish"; readonly of: Attempt; readonly outcome: Outcome }
  | { readonly type: "note"; readonly of: Attempt; readonly note: Note }
