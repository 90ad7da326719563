/** What a step means to do, said before it does it. */
import { Option, Schema } from "effect"
import { maybe } from "../schemas.ts"
import { clip } from "../text.ts"
import { lastObjectWith } from "./lastObject.ts"

export const Hint = Schema.Struct({
  confidence: Schema.Finite.check(Schema.isBetween({ minimum: 0, maximum: 1 })),
  plan: Schema.String,
  blockers: Schema.Array(Schema.String)
})
export type Hint = typeof Hint.Type

export const DEFAULT_THRESHOLD = 0.7
const PLAN_BUDGET = 8000

const decodeSaid = Schema.decodeUnknownOption(Schema.Struct({ ...Hint.fields, blockers: maybe(Hint.fields.blockers) }))

/** An answer that holds no readable hint has no confidence, and so goes to a person. */
export const readHint = (answer: string): Hint => {
  const said = Option.getOrUndefined(decodeSaid(lastObjectWith("confidence", answer)?.value))
  return {
    confidence: said?.confidence ?? 0,
    plan: clip(said?.plan ?? answer, PLAN_BUDGET),
    blockers: said?.blockers ?? []
  }
}
