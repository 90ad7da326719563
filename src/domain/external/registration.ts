/** What a handler outside this process asks for, and what it may add to a run's log. */
import { Schema } from "effect"
import { Name } from "../workflow/definition.ts"

export const EventType = Schema.String.check(
  Schema.isPattern(/^[A-Za-z][\w.-]{0,127}$/, { expected: "an event type, such as persona.completed" })
)

const few = Schema.isMaxLength(64)

export const Registration = Schema.Struct({
  name: Name,
  events: Schema.Array(EventType).check(few),
  after: Schema.Array(Name).check(few),
  before: Schema.Array(Name).check(few),
  hints: Schema.Boolean
})
export type Registration = typeof Registration.Type

/** The handler that injected an event, which that event then does not trigger. */
export const Injector = Schema.optional(Schema.String)

/** Something that later agents should know. It replaces an earlier one of the same source and kind. */
export const Enrichment = Schema.Struct({
  source: Schema.String,
  kind: Schema.String,
  summary: Schema.String,
  /** The step that said so. Absent when it was injected. */
  persona: Schema.optional(Schema.String),
  injector: Injector
})
export type Enrichment = typeof Enrichment.Type

/** An event of a handler's own type. `content` is its payload, as JSON. */
export const Emission = Schema.Struct({ persona: Schema.String, type: Schema.String, content: Schema.String })

export type Said =
  | { readonly type: "context.enrichment"; readonly payload: Enrichment }
  | { readonly type: "handler.emitted"; readonly payload: typeof Emission.Type }

/** No step can start after these, so a handler is only told of them. */
export const STOPS: ReadonlySet<string> = new Set(
  ["completed", "failed", "cancelled", "paused", "stalled"].map((what) => `workflow.${what}`)
)
