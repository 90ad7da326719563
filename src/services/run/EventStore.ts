import { Context, type Effect, Schema } from "effect"
import type { StoreFailed } from "../../domain/errors.ts"
import type { DeadLetter } from "../../domain/run/deadLetter.ts"
import type { Decision } from "../../domain/run/decide.ts"
import type { RunEvent } from "../../domain/run/events.ts"
import type { History } from "../../domain/run/history.ts"
import type { LogText, StoredText } from "../../domain/run/logText.ts"
import type { RunFilter, RunStatus } from "../../domain/run/status.ts"
import type { Sighting } from "../../domain/stats/recurring.ts"
import type { Tally } from "../../domain/stats/stats.ts"

/** The stream already has one of these versions, another run has this start key, or another node has the run. */
export class Conflict extends Schema.TaggedError<Conflict>()("Conflict", { run: Schema.String }) {}

export interface Page<A> {
  readonly items: ReadonlyArray<A>
  /** Where the page ends, and the next begins. */
  readonly cursor: number
}

export interface Paging {
  readonly cursor?: number | undefined
  readonly limit: number
}

export interface EventSearch {
  readonly types?: ReadonlyArray<RunEvent["type"]> | undefined
  /** Anywhere in the event, in any letter case. */
  readonly text?: string | undefined
  /** The cursor at which to stop. */
  readonly until?: number | undefined
  /** Only those that this node stored. */
  readonly own?: boolean | undefined
}

export interface TextFilter {
  readonly step?: string | undefined
  readonly kind?: LogText["kind"] | undefined
  readonly attempt?: number | undefined
}

export interface OutcomeFilter {
  readonly repo?: string | undefined
  /** The earliest start, in milliseconds since the epoch. */
  readonly since: number
}

type Read<A> = Effect.Effect<A, StoreFailed>

export interface Deliveries {
  /** An opaque cursor into `events`. A subscriber that has none starts at the end of the log. */
  position(subscriber: string): Read<number>
  /** Moves it on, and in the same transaction keeps what it could not handle. */
  advance(subscriber: string, position: number, letter?: Omit<DeadLetter, "id">): Read<void>
  deadLetters(paging: Paging): Read<Page<DeadLetter>>
  /** Deletes a dead letter, or notes why it failed again. */
  settle(letter: number, error: string | undefined): Read<void>
}

export interface Census {
  readonly runs: ReadonlyArray<{ readonly status: RunStatus["status"]; readonly count: number }>
  readonly deadLetters: number
}

/** How much of something a run has. */
export interface Holding {
  readonly run: string
  readonly bytes: number
}

export interface Upkeep {
  readonly census: Read<Census>
  /** What agents were told, and what steps printed. */
  readonly transcripts: Read<ReadonlyArray<Holding>>
  /** The checkpoints that nodes share. A store of one node has none. */
  readonly bundles: Read<ReadonlyArray<Holding>>
  /** Both leave a live run alone. */
  dropTranscripts(runs: ReadonlyArray<string>): Read<void>
  dropBundles(run: string): Read<void>
  /** Takes a run's text out of its events, texts and read models, and these lessons of it out of other runs' briefings. */
  erase(run: string, lessons: ReadonlyArray<string>): Read<void>
  /** The runs that carry on from this one. */
  followUps(run: string): Read<ReadonlyArray<string>>
  /**
   * Frees the space of what has been deleted. Returns whether the files were rewritten, without which stray copies can
   * remain. Writes wait for a rewrite, so a large SQLite file gets one only with `whole`.
   */
  compact(whole: boolean): Read<boolean>
}

/** The log of every run, its read models, and the long text kept beside it. */
export class EventStore extends Context.Service<
  EventStore,
  {
    /** Stores the events, their read models and the texts, all or nothing. On success they are on disk. */
    append(decision: Decision, texts?: ReadonlyArray<LogText>): Effect.Effect<void, Conflict | StoreFailed>
    appendTexts(run: string, texts: ReadonlyArray<LogText>): Effect.Effect<void, StoreFailed>

    readonly deliveries: Deliveries
    readonly upkeep: Upkeep

    /** One run's events, oldest first, or only those that follow the version `after`. */
    stream(run: string, after?: number): Read<ReadonlyArray<RunEvent>>
    /** Events in the order they were stored, of one run or of all. */
    events(run: string | undefined, paging: Paging & EventSearch): Read<Page<RunEvent>>
    /** The cursor at which `events` now ends. */
    readonly lastPosition: Read<number>
    /** Oldest first. A page of very long texts may hold fewer than the limit. */
    texts(run: string, filter: TextFilter, paging: Paging): Read<Page<StoredText>>

    /** The runs that have not ended, oldest first. */
    readonly liveRuns: Read<ReadonlyArray<string>>
    /** A few of the run ids that start with `prefix`. */
    idsStartingWith(prefix: string): Read<ReadonlyArray<string>>
    runWithKey(key: string): Read<string | undefined>
    status(run: string): Read<RunStatus | undefined>
    /** Newest first. */
    list(filter: RunFilter, paging: Paging): Read<Page<RunStatus>>
    history<Model extends keyof History>(model: Model, run: string): Read<ReadonlyArray<History[Model]>>

    /** Sums over the runs that have ended, without jobs and bare workspaces. */
    tallies(filter: OutcomeFilter): Read<ReadonlyArray<Tally>>
    /** Their findings by wording, the most common first and then the latest. A long tail is cut off. */
    sightings(filter: OutcomeFilter): Read<ReadonlyArray<Sighting>>
    /** The ids of the runs that made a commit in `repo` and whose tasks best match these `queryTerms`, best first. */
    similar(repo: string, terms: ReadonlyArray<string>, limit: number): Read<ReadonlyArray<string>>
  }
>()("rick/EventStore") {}
