/** Where the APIs of Confluence Cloud and Data Center differ. */
import { Effect, Schema } from "effect"
import { MaybeText } from "../../../domain/schemas.ts"
import type { TrackerFailed } from "../../../domain/tracker/failure.ts"
import type { Site } from "../atlassian.ts"
import type { Http, Request } from "../http.ts"
import type { Titled } from "./address.ts"

const Version = Schema.Struct({ number: Schema.Int, message: MaybeText })
const Operations = Schema.Array(Schema.Struct({ operation: Schema.String }))

export const Versioned = Schema.Struct({ version: Version })

export const Content = Schema.Struct({
  id: Schema.String,
  /** Data Center keeps comments and attachments under the same path. */
  type: Schema.optional(Schema.String),
  status: Schema.String,
  title: Schema.String,
  version: Version,
  body: Schema.Struct({ storage: Schema.Struct({ value: Schema.String }) }),
  operations: Schema.optional(Schema.Union([Operations, Schema.Struct({ results: Operations })])),
  _links: Schema.optional(Schema.Struct({ webui: Schema.optional(Schema.String) }))
})
export type Content = typeof Content.Type

const Listed = Schema.Struct({ results: Schema.Array(Schema.Struct({ id: Schema.String })) })

const firstId = (http: Http, site: Site, request: Request): Effect.Effect<string | undefined, TrackerFailed> =>
  Effect.map(http.json(site, request, Listed), ({ body }) => body.results[0]?.id)

interface Edition {
  /** What comes between the site and the path of a page that people open. */
  readonly web: string
  /** A page is at this path, followed by its id. */
  readonly pages: string
  /** The query that gives a `Content`. */
  readonly latest: NonNullable<Request["query"]>
  /** The query that gives a `Versioned`. */
  earlier(version: number): NonNullable<Request["query"]>
  /** The fields of an update that hold the new text. */
  holding(storage: string): object
  idOf(http: Http, site: Site, page: Titled): Effect.Effect<string | undefined, TrackerFailed>
}

export const EDITIONS: Readonly<Record<Site["edition"], Edition>> = {
  cloud: {
    web: "/wiki",
    pages: "/wiki/api/v2/pages",
    latest: { "body-format": "storage", "include-operations": true },
    earlier: (version) => ({ version }),
    holding: (value) => ({ body: { representation: "storage", value } }),
    idOf: Effect.fnUntraced(function* (http, site, { space, title }) {
      const id = yield* firstId(http, site, { path: "/wiki/api/v2/spaces", query: { keys: space } })
      if (id === undefined) return undefined
      return yield* firstId(http, site, {
        path: "/wiki/api/v2/pages",
        query: { "space-id": id, title, status: "current" }
      })
    })
  },
  dc: {
    web: "",
    pages: "/rest/api/content",
    latest: { expand: "body.storage,version,operations" },
    earlier: (version) => ({ status: "historical", version, expand: "version" }),
    holding: (value) => ({ type: "page", body: { storage: { representation: "storage", value } } }),
    idOf: (http, site, { space, title }) =>
      firstId(http, site, { path: "/rest/api/content", query: { type: "page", spaceKey: space, title } })
  }
}
