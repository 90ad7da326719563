/** The operations on Confluence pages. */
import { Effect, Result } from "effect"
import { randomUUID } from "node:crypto"
import type { ConfluenceApi } from "../../domain/api/confluence.ts"
import { redact } from "../../domain/capture/redact.ts"
import { Refused } from "../../domain/errors.ts"
import { headline } from "../../domain/text.ts"
import { storageToMarkdown } from "../../domain/tracker/markup/fromStorage.ts"
import { appendTo, readSection, replaceSection } from "../../domain/tracker/markup/section.ts"
import type { OperationsOf } from "../../services/system/Api.ts"
import { Confluence } from "../../services/tracker/Confluence.ts"
import { markOf } from "../steps/outside.ts"

const replaced = (storage: string, heading: string, markdown: string): Effect.Effect<string, Refused> =>
  Effect.fromResult(Result.mapError(replaceSection(storage, heading, markdown), (message) => new Refused({ message })))

const sectionOf = Effect.fnUntraced(function* (storage: string, heading: string) {
  const section = readSection(storage, heading)
  if (section !== undefined) return section
  // This fails with the reason where the heading is ambiguous.
  yield* replaced(storage, heading, "")
  return yield* new Refused({
    message: `The page has no heading "${headline(heading)}". Read the whole page to see its headings.`
  })
})

export const confluenceOperations: Effect.Effect<OperationsOf<typeof ConfluenceApi>, never, Confluence> = Effect.map(
  Confluence,
  (confluence) => ({
    readPage: Effect.fnUntraced(function* ({ heading, page }) {
      const { storage, ...found } = yield* confluence.page(page)
      return {
        ...found,
        content: storageToMarkdown(heading === undefined ? storage : yield* sectionOf(storage, heading))
      }
    }),
    writePage: Effect.fnUntraced(function* ({ command_id = randomUUID(), content, heading, page }) {
      if (content.trim() === "")
        return yield* new Refused({ message: "There is nothing to write. Give the Markdown as `content`." })
      const markdown = redact(content)
      const { id, title, url, version } = yield* confluence.edit(page, markOf(command_id), (storage) =>
        heading === undefined ? Effect.succeed(appendTo(storage, markdown)) : replaced(storage, heading, markdown)
      )
      return {
        id,
        url,
        title,
        version,
        note: markdown === content ? undefined : "A secret in the content was redacted."
      }
    })
  })
)
