import { Schema } from "effect"

/** What an editor shows for a value. It goes on the written side, from which the JSON Schema is made. */
export const described = <S extends Schema.Top>(schema: S, description: string): S["Rebuild"] =>
  Schema.annotateEncoded<S>({ description })(schema)

/** A key that a file may leave out. */
export const key = <S extends Schema.Top>(schema: S, description: string): Schema.optionalKey<S["Rebuild"]> =>
  Schema.optionalKey(described(schema, description))

/** One path or name, or a list of them. Without its brackets, `a, b` would be one entry. */
export const Entries = Schema.Union([
  Schema.Array(Schema.String),
  Schema.String.check(
    Schema.isPattern(/^(?![–•] )[^,]*$/, { expected: "one entry, or a list in brackets such as [a, b]" })
  )
]).pipe(Schema.decodeTo(Schema.ArrayEnsure(Schema.String)))
