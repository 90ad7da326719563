/** How Jira Cloud and Data Center differ. */
import type { Schema } from "effect"
import { adfToMarkdown } from "../../../domain/tracker/markup/fromAdf.ts"
import { wikiToMarkdown } from "../../../domain/tracker/markup/fromWiki.ts"
import { markdownToAdf } from "../../../domain/tracker/markup/toAdf.ts"
import { markdownToWiki } from "../../../domain/tracker/markup/toWiki.ts"
import type { Site } from "../atlassian.ts"

export interface Edition {
  readonly api: string
  readonly search: string
  /** What a search's cursor is. */
  readonly cursor: "nextPageToken" | "startAt"
  /** An epic holds its tickets through custom fields, and `parent` is for sub-tasks alone. */
  readonly hasEpicFields: boolean
  /** A ticket's comments can come with their properties. */
  readonly expandsComments: boolean
  /** What a user is named by in a field. */
  readonly user: "accountId" | "name"
  readonly toRich: (markdown: string) => unknown
}

export const EDITIONS: Readonly<Record<Site["edition"], Edition>> = {
  cloud: {
    api: "/rest/api/3",
    search: "/search/jql",
    cursor: "nextPageToken",
    hasEpicFields: false,
    expandsComments: false,
    user: "accountId",
    toRich: markdownToAdf
  },
  dc: {
    api: "/rest/api/2",
    search: "/search",
    cursor: "startAt",
    hasEpicFields: true,
    expandsComments: true,
    user: "name",
    toRich: markdownToWiki
  }
}

export const fromRich = (rich: Schema.Json | undefined): string =>
  rich === undefined || rich === null ? "" : typeof rich === "string" ? wikiToMarkdown(rich) : adfToMarkdown(rich)
