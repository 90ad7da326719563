/** The small Schemas that fields all over are made of. */
import { Schema } from "effect"

export const OptionalText = Schema.optional(Schema.String)

export const NullableText = Schema.NullOr(Schema.String)

export const Texts = Schema.Array(Schema.String)

export const NonBlankText = Schema.String.check(Schema.isPattern(/\S/, { expected: "some text" }))

/** For what other programs and models write, since they leave a field out or set it to null as they please. */
export const maybe = <S extends Schema.Top>(schema: S): Schema.optional<Schema.NullOr<S>> =>
  Schema.optional(Schema.NullOr(schema))

export const MaybeText = maybe(Schema.String)
