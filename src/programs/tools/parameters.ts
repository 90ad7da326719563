/** What every tool's definition shares. Arguments are flat and optional by key, because clients trip over unions. */
import { Schema } from "effect"
import { RickError } from "../../domain/errors.ts"

export const required = (description: string): Schema.String => Schema.String.annotate({ description })

export const text = (description: string): Schema.optionalKey<Schema.String> =>
  Schema.optionalKey(required(description))

export const count = (minimum: number, maximum: number, description: string): Schema.optionalKey<Schema.Int> =>
  Schema.optionalKey(Schema.Int.check(Schema.isBetween({ minimum, maximum })).annotate({ description }))

export const result = { success: Schema.Record(Schema.String, Schema.Unknown), failure: RickError }

/** A tool's result is JSON, which has no keys that are present but undefined. */
export const asJson = (value: object): Record<string, unknown> => JSON.parse(JSON.stringify(value))
