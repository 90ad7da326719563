/** What a person wants to see of a tool's result, before the JSON itself. */
import { Option, Schema } from "effect"
import { StatusName } from "../run/status.ts"
import { MaybeText } from "../schemas.ts"

const RunLine = Schema.Struct({
  workflow_id: Schema.String,
  status: StatusName,
  title: MaybeText,
  dag: MaybeText,
  waiting_on: MaybeText,
  error: MaybeText
})

const Found = Schema.Struct({ text: Schema.String, kind: Schema.String, at: Schema.String })

const decodeKnown = Schema.decodeUnknownOption(
  Schema.fromJsonString(
    Schema.Union([
      RunLine,
      Schema.Struct({ status: RunLine }),
      Schema.Struct({ list: Schema.Array(RunLine) }),
      Schema.Struct({ results: Schema.Array(Found) }),
      Schema.Struct({ briefing: Schema.String }),
      Schema.Struct({ diff: Schema.String })
    ])
  )
)

export type Gist =
  | { readonly type: "runs"; readonly runs: ReadonlyArray<typeof RunLine.Type> }
  | { readonly type: "memories"; readonly found: ReadonlyArray<typeof Found.Type> }
  | { readonly type: "text"; readonly text: string }

export const gistOf = (result: string): Gist | undefined => {
  const known = Option.getOrUndefined(decodeKnown(result))
  if (known === undefined) return undefined
  if ("workflow_id" in known) return { type: "runs", runs: [known] }
  if ("status" in known) return { type: "runs", runs: [known.status] }
  if ("list" in known) return { type: "runs", runs: known.list }
  if ("results" in known) return { type: "memories", found: known.results }
  return { type: "text", text: "briefing" in known ? known.briefing : known.diff || "No changes." }
}

/** A result that was clipped is no longer JSON, and stays as it is. */
export const indented = (result: string): string =>
  Option.match(Schema.decodeUnknownOption(Schema.fromJsonString(Schema.Json))(result), {
    onNone: () => result,
    onSome: (value) => JSON.stringify(value, undefined, 2)
  })
