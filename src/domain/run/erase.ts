/** What is left of a run's events once its text is erased: enough to replay them to the same status. */
import { type Effect, Predicate, Record, Schema } from "effect"
import { shortId } from "../text.ts"
import { RunEvent } from "./events.ts"
import type { Run } from "./run.ts"

export const ERASED = "[erased]"

/** The outside effect that a run records before its text is erased, and again afterwards. */
export const ERASURE = "rick:erased"

export const isErased = ({ effects }: Run): boolean => effects.has(ERASURE)

export const erasedRefusal = ({ id }: Run): string =>
  `Run ${shortId(id)} was erased, so it cannot go on. Start a new one with \`rick run\`.`

/** The fields that hold names, hashes, times and settings. Any other is erased, so a new one is safe by default. */
const KEPT = new Set(
  `workflow settings steps before after events name type kind persona injector personas target targets voided from
  action verdict severity id backend conversation access model work_dir node workspace path repo remote owner base_ref
  tree commit seen head fork_point url pr_url ticket source key follows started_at retry_at until`.split(/\s+/)
)

const scrub = (value: unknown): unknown => {
  if (Predicate.isString(value)) return ERASED
  if (Array.isArray(value)) return value.filter(Predicate.isObject).map(scrub)
  return Predicate.isObject(value) ? Record.map(value, (item, key) => (KEPT.has(key) ? item : scrub(item))) : value
}

const payloadOf = ({ payload, type }: RunEvent): unknown => {
  if (type !== "effect.intended" && type !== "effect.recorded") return scrub(payload)
  // A handler chooses both an effect's key and its result, so either may hold anything.
  return payload.key === ERASURE ? payload : { ...payload, key: ERASED, result: null }
}

export const withoutText = (event: RunEvent): Effect.Effect<RunEvent, Schema.SchemaError> =>
  Schema.decodeUnknownEffect(RunEvent)({ ...event, payload: payloadOf(event) })
