import { type Effect, Schema } from "effect"

/**
 * Jira, Confluence or GitHub did not do what was asked. The message names the cause, and the setting to fix if there is one.
 *
 * - `auth`: credentials are missing or bad, or lack a permission.
 * - `missing`: there is no such thing, or the account cannot see it.
 * - `invalid`: the service refused the request as it stands.
 * - `conflict`: someone else changed the thing first.
 * - `limited`: a rate limit that lasts too long to wait for here. It ends at `until`, an ISO time.
 * - `transient`: no usable answer came. A write may or may not have happened.
 */
export class TrackerFailed extends Schema.TaggedError<TrackerFailed>()("TrackerFailed", {
  kind: Schema.Literals(["auth", "missing", "invalid", "conflict", "limited", "transient"]),
  message: Schema.String,
  until: Schema.optional(Schema.String)
}) {}

/** Something asked of a tracker. */
export type Call<A> = Effect.Effect<A, TrackerFailed>
