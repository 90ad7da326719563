/** Reading and writing Confluence pages as Markdown. */
import { Schema } from "effect"
import { Rpc, RpcGroup } from "effect/rpc"
import { RickError } from "../errors.ts"
import { OptionalText } from "../schemas.ts"

/** `page` is an id or a URL. With `heading`, only what is under it is meant. */
const place = { page: Schema.String, heading: OptionalText }

const page = { id: Schema.String, url: Schema.String, title: Schema.String, version: Schema.Int }

export const ConfluenceApi = RpcGroup.make(
  Rpc.make("readPage", {
    payload: place,
    success: Schema.Struct({ ...page, content: Schema.String }),
    error: RickError
  }),
  /** Replaces the section, or without a heading adds to the end of the page. */
  Rpc.make("writePage", {
    payload: { ...place, content: Schema.String, command_id: OptionalText },
    success: Schema.Struct({ ...page, note: OptionalText }),
    error: RickError
  })
)
