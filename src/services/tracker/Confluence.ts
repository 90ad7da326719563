import { Context, type Effect } from "effect"
import type { TrackerFailed } from "../../domain/tracker/failure.ts"

export interface Page {
  readonly id: string
  readonly url: string
  readonly title: string
  readonly version: number
  /** Confluence's storage format. */
  readonly storage: string
}

/** Confluence Cloud or Data Center. `page` is an id, `confluence:ID`, or any URL of the page, short links included. */
export class Confluence extends Context.Service<
  Confluence,
  {
    page(page: string): Effect.Effect<Page, TrackerFailed>
    /** Proves that the account may change the page, as far as the service will say. */
    checkEditable(page: string): Effect.Effect<void, TrackerFailed>
    /**
     * Applies `change` to the latest storage, and again if someone else saves first. `mark` goes in the new version's comment.
     * Writes nothing if it changes nothing, or if one of the last few versions bears the mark.
     */
    edit<E>(
      page: string,
      mark: string,
      change: (storage: string) => Effect.Effect<string, E>
    ): Effect.Effect<Page, TrackerFailed | E>
  }
>()("rick/Confluence") {}
