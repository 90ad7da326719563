/** The tool for Confluence pages. */
import { Effect, Schema } from "effect"
import { Tool, Toolkit } from "effect/ai"
import type { Caller } from "../../domain/api/runs.ts"
import { Api } from "../../services/system/Api.ts"
import { asJson, count, required, result, text } from "./parameters.ts"

const PAGE = 40_000

export const ConfluenceTools = Toolkit.make(
  Tool.make("rick_confluence", {
    description:
      "Read or write a Confluence page as Markdown. write replaces all that is under after_heading, macros included, adding the heading if missing; without it, write appends.",
    parameters: Schema.Struct({
      action: Schema.Literals(["read", "write"]),
      page_id: required("The page's id or URL"),
      content: text("For write: Markdown"),
      after_heading: text("Only the section under this heading"),
      offset: count(0, Number.MAX_SAFE_INTEGER, "next_offset from the last call")
    }),
    ...result
  }).annotate(Tool.Destructive, true)
)

export const confluenceToolHandlers = Effect.fnUntraced(function* (_caller: Caller) {
  const api = yield* Api
  return yield* ConfluenceTools.toHandlers({
    rick_confluence: Effect.fnUntraced(function* ({ action, after_heading, content = "", offset = 0, page_id }) {
      const place = { page: page_id, heading: after_heading?.trim() || undefined }
      if (action === "write") return asJson(yield* api.writePage({ ...place, content }))
      const page = yield* api.readPage(place)
      const end = offset + PAGE
      return asJson({
        ...page,
        content: page.content.slice(offset, end),
        next_offset: end < page.content.length ? end : undefined
      })
    })
  })
})
