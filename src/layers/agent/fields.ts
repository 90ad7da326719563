/** The fields of an agent's JSON lines, any of which a release may leave out. */
import { Schema } from "effect"
import { maybe } from "../../domain/schemas.ts"
import { headline } from "../../domain/text.ts"

export const Count = maybe(Schema.Finite)
/** The arguments of a tool. */
export const Input = maybe(Schema.Record(Schema.String, Schema.Unknown))

export const describeTool = (name: string, input: typeof Input.Type): string => {
  const subject = input?.command ?? input?.file_path ?? input?.filePath ?? input?.pattern ?? input?.url
  return typeof subject === "string" ? `${name} ${subject}` : name
}

/** A command is given by itself, as it would be written in `allow`. */
export const describeDenied = (name: string, input: typeof Input.Type): string =>
  headline(typeof input?.command === "string" ? input.command : describeTool(name, input))
