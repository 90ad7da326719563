/** A tool's arguments as a model is shown them, in every request, so with nothing that tells it nothing. */
import type { Schema } from "effect"
import { Tool } from "effect/ai"

// Gemini has refused `additionalProperties`, and a call with an unknown argument is refused anyway.
const isNoise = (key: string, value: unknown): boolean =>
  key === "additionalProperties" || (key === "maximum" && value === Number.MAX_SAFE_INTEGER)

export const inputSchemaOf = (tool: Tool.Any): Schema.JsonObject & { readonly type: "object" } =>
  JSON.parse(JSON.stringify(Tool.getJsonSchema(tool), (key, value) => (isNoise(key, value) ? undefined : value)))
