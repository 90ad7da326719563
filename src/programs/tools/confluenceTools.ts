/** The tool for Confluence pages. */
import { Effect, Schema } from "effect"
import { Tool, Toolkit } from "effect/ai"
import type { Caller } from "../../domain/api/runs.ts"
import { Api } from "../../services/system/Api.ts"
import { offset, pageOf } from "./paging.ts"
import { asJson, required, result, text } from "./parameters.ts"

export const ConfluenceTools = Toolkit.make(
  Tool.make("rick_confluence", {
    description:
      "Read or write a Confluence page as Markdown. write replaces all that is under after_heading, macros included, adding the heading if missing; without it, write appends.",
    parameters: Schema.Struct({
      action: Schema.Literals(["read", "write"]),
      page_id: required("The page's id or URL"),
      content: text("For write: Markdown"),
      after_heading: text("Only the section under this heading"),
      offset
    }),
    ...result
  }).annotate(Tool.Destructive, true)
)

export const confluenceToolHandlers = Effect.fnUntraced(function* (_caller: Caller) {
  const api = yield* Api
  return yield* ConfluenceTools.toHandlers({
    rick_confluence: Effect.fnUntraced(function* ({ action, after_heading, content = "", offset: from, page_id }) {
      const place = { page: page_id, heading: after_heading?.trim() || undefined }
      if (action === "write") return asJson(yield* api.writePage({ ...place, content }))
      const page = yield* api.readPage(place)
      const { next_offset, text: shown } = pageOf(page.content, from)
      return asJson({ ...page, content: shown, next_offset })
    })
  })
})
