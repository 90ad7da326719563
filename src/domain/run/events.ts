/** Everything that can happen to a run. These are stored, so a change here needs a new `schema_version`. */
import { Schema } from "effect"
import { Usage } from "../agent/usage.ts"
import { Emission, Enrichment, Injector, Registration } from "../external/registration.ts"
import { Hint } from "../review/hint.ts"
import { Dispute } from "../review/ledger.ts"
import { Judgement } from "../review/verdict.ts"
import { RunSettings } from "../settings/settings.ts"
import { Destination, Publication } from "../tracker/subject.ts"
import { Step } from "../workflow/definition.ts"
import { Plan, Repository } from "./plan.ts"

export const SCHEMA_VERSION = 1

export const Source = Schema.Literals(["operator", "dispatcher", "step", "system"])
export type Source = typeof Source.Type

const envelope = {
  id: Schema.String,
  /** The event's place in its run, from 1. */
  version: Schema.Int,
  schema_version: Schema.Literal(SCHEMA_VERSION),
  timestamp: Schema.String,
  /** The run. */
  correlation_id: Schema.String,
  /** The command. */
  causation_id: Schema.String,
  source: Source
}

const event = <const Type extends string, const Fields extends Schema.Struct.Fields>(
  type: Type,
  payload: Fields
): Schema.Struct<typeof envelope & { type: Schema.Literal<Type>; payload: Schema.Struct<Fields> }> =>
  Schema.Struct({ ...envelope, type: Schema.Literal(type), payload: Schema.Struct(payload) })

export const PauseKind = Schema.Literals(["operator", "limit", "approval", "blocked", "stuck", "budget"])
export type PauseKind = typeof PauseKind.Type

const Text = Schema.String
const Steps = Schema.Array(Text)
const attempt = { persona: Text, round: Schema.Int, attempt: Schema.Int }
/** Every `persona.started` is closed by exactly one event with these fields. */
const ended = { ...attempt, started_at: Text }

export const RunEvent = Schema.Union([
  event("workflow.requested", Plan.fields),
  event("workflow.started", {}),
  event("workflow.paused", { kind: PauseKind, reason: Text }),
  event("workflow.resumed", {}),
  event("workflow.retried", { backend: Schema.optional(Text) }),
  event("workflow.stalled", { reason: Text }),
  event("workflow.completed", {}),
  event("workflow.failed", { reason: Text }),
  event("workflow.cancelled", { reason: Text }),
  event("settings.changed", { settings: RunSettings }),
  event("round.granted", {}),
  event("budget.granted", {}),
  event("steps.added", { steps: Schema.Array(Step), before: Steps, depth: Schema.Int }),

  event("steps.skipped", { steps: Steps, reason: Text }),

  event("persona.started", { ...attempt, backend: Schema.optional(Text) }),
  event("persona.hinted", { ...ended, summary: Text }),
  event("persona.completed", { ...ended, summary: Text }),
  event("persona.failed", { ...ended, error: Text, retry_at: Schema.optional(Text) }),
  event("persona.interrupted", { ...ended, reason: Text }),
  event("persona.waiting", { ...ended, reason: Text, until: Text, backend: Schema.optional(Text) }),

  event("ai.conversation.opened", { ...attempt, conversation: Text }),
  event("ai.response.received", { ...attempt, backend: Text, usage: Usage, denied: Schema.Array(Text) }),
  event("effect.intended", { ...attempt, key: Text }),
  event("effect.recorded", { ...attempt, key: Text, result: Schema.Json }),

  event("workflow.placed", { node: Text, repo: Repository, workspace: Schema.optional(Text) }),
  event("workspace.ready", { path: Text, tree: Text }),
  event("workspace.edited", { persona: Text, tree: Text }),
  event("workspace.adopted", { tree: Text, voided: Steps }),
  event("workspace.rewound", { from: Text, voided: Steps, tree: Schema.optional(Text) }),
  event("workspace.removed", { tree: Schema.optional(Text) }),
  event("verdict.rendered", Judgement.fields),
  event("finding.disputed", Dispute.fields),
  event("review.overridden", { personas: Steps, tree: Text, reason: Text }),
  event("review.waived", { persona: Text, reason: Text }),
  event("feedback.generated", { round: Schema.Int, targets: Steps, voided: Steps, failures: Schema.Array(Judgement) }),
  event("commit.created", { branch: Text, commit: Text, tree: Text }),
  event("publish.requested", { destination: Destination }),
  event("base.moved", { repo: Repository, tree: Text, seen: Schema.optional(Text) }),
  event("commit.published", Publication.fields),

  event("handler.attached", Registration.fields),
  event("handler.emitted", Emission.fields),
  event("context.enrichment", Enrichment.fields),

  event("hint.emitted", { persona: Text, tree: Schema.NullOr(Text), hint: Schema.optional(Hint) }),
  event("hint.approved", { persona: Text, tree: Schema.NullOr(Text) }),
  event("hint.rejected", { persona: Text, action: Schema.Literals(["skip", "fail"]), reason: Text }),
  event("operator.guidance", { content: Text, target: Schema.optional(Text), injector: Injector })
])
export type RunEvent = typeof RunEvent.Type

/** The events after which a run is over. */
export const ENDINGS: ReadonlyArray<RunEvent["type"]> = ["workflow.completed", "workflow.failed", "workflow.cancelled"]

type Bare<E> = E extends RunEvent ? Pick<E, "type" | "payload"> : never

/** An event before it has its place in a run. */
export type Fact = Bare<RunEvent>
