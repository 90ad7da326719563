/** The lines that `rick memory import` reads and `rick memory export` writes. The export format is stored data. */
import { Predicate, Result, Schema } from "effect"
import { type Turn, TURN_KINDS } from "../capture/turn.ts"
import { type Limit, LIMITS, pastLimit } from "../limits.ts"
import { badTime, parseTime } from "../time.ts"
import { Chunk, type Draft, Edge, Session, Time } from "./chunk.ts"

const Text = Schema.optional(Schema.String)

export const TurnSchema = Schema.Struct({
  id: Schema.String,
  session: Schema.String,
  source: Schema.String,
  at: Time,
  kind: Schema.Literals(TURN_KINDS),
  text: Schema.String,
  tool: Text,
  command: Text,
  failed: Schema.optional(Schema.Boolean),
  files: Schema.optional(Schema.Array(Schema.String)),
  branch: Text,
  commit: Text
}) satisfies Schema.Codec<Turn>

export const EXPORT_VERSION = 1
const rick = Schema.Literal(EXPORT_VERSION)

export const Exported = Schema.Union([
  Schema.Struct({ rick, type: Schema.Literal("project"), name: Text, description: Text }),
  Schema.Struct({ rick, type: Schema.Literal("session"), ...Session.fields }),
  Schema.Struct({ rick, type: Schema.Literal("chunk"), ...Chunk.fields }),
  Schema.Struct({ rick, type: Schema.Literal("edge"), ...Edge.fields }),
  Schema.Struct({ rick, type: Schema.Literal("turn"), ...TurnSchema.fields, episode: Text })
])
export type Exported = typeof Exported.Type

const Label = Schema.optional(Schema.NullOr(Schema.Union([Schema.String, Schema.Finite])))
const decodeNote = Schema.decodeUnknownResult(
  Schema.Struct({ text: Schema.String, ref: Label, session: Label, role: Label, at: Label })
)
const decodeExported = Schema.decodeUnknownResult(Exported)
const parseJson = Schema.decodeUnknownResult(Schema.fromJsonString(Schema.Unknown))

export type Imported = Exported | { readonly type: "note"; readonly draft: Draft }

const oneLine = ({ message }: { readonly message: string }): string => message.replace(/\s+/g, " ").slice(0, 200)

/** A reason is part of a sentence, and has no full stop of its own. */
export const reasonPast = (subject: string, past: Limit): string => pastLimit(subject, past).slice(0, -1)

const toNote = (value: object, now: number): Result.Result<Imported, string> => {
  const fields = Object.fromEntries(Object.entries(value).map(([key, each]) => [key.trim().toLowerCase(), each]))
  return Result.flatMap(Result.mapError(decodeNote(fields), oneLine), (note) => {
    const [ref, session, role, when] = [note.ref, note.session, note.role, note.at].map(
      (label) => String(label ?? "").trim() || undefined
    )
    const at = when === undefined ? undefined : parseTime(when)
    if (note.text.trim() === "") return Result.fail('"text" is empty')
    if (note.text.length > LIMITS.memoryText.most) return Result.fail(reasonPast('"text"', LIMITS.memoryText))
    if (when !== undefined && at === undefined) return Result.fail(badTime('"at"', when))
    const key = `note:${JSON.stringify([note.text.trim(), ref, session, role, at])}`
    return Result.succeed({
      type: "note",
      draft: { key, kind: "note", source: "import", text: note.text, ref, session, role, at: at ?? now }
    })
  })
}

/** Fails with the reason why the line cannot be read. */
export const readRecord = (line: string, now: number): Result.Result<Imported, string> =>
  Result.flatMap(
    Result.mapError(
      parseJson(line.trim()),
      () => "it is not one whole JSON object. Put each record on a line of its own"
    ),
    (value) => {
      if (!Predicate.isObject(value))
        return Result.fail("it is not a JSON object. Put each record on a line of its own")
      if (!("rick" in value)) return toNote(value, now)
      return value.rick === EXPORT_VERSION
        ? Result.mapError(decodeExported(value), oneLine)
        : Result.fail("it was exported by a newer version of Rick")
    }
  )
