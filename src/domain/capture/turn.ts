/** One thing that happened in a project, in the same shape whichever agent or watcher saw it. */

export const TURN_KINDS = [
  "start",
  "prompt",
  "command",
  "edit",
  "read",
  "tool",
  "reply",
  "end",
  "change",
  "branch"
] as const

export interface Turn {
  /** The same happening has the same id, however often it is delivered. */
  readonly id: string
  /** The source and its own conversation id, as in `claude:52f415db-…`. */
  readonly session: string
  /** An agent's name, `watcher` or `api`. */
  readonly source: string
  /** Milliseconds since the epoch. */
  readonly at: number
  /** `edit` is an agent's, and `change` is one that the watcher saw. `branch` is a switch of branch. */
  readonly kind: (typeof TURN_KINDS)[number]
  /** A prompt or reply, a command's or tool's output, or an edit as lines that start with - and +. */
  readonly text: string
  readonly tool?: string | undefined
  readonly command?: string | undefined
  readonly failed?: boolean | undefined
  /** Relative to the root of the checkout. */
  readonly files?: ReadonlyArray<string> | undefined
  readonly branch?: string | undefined
  readonly commit?: string | undefined
}

/** A project's memory, in the root of its main checkout. */
export const MEMORY_DIRECTORY = ".simple-rick"

/** Inside it. Each `*.jsonl` file there holds turns, one per line, and appears whole. Names sort by time. */
export const SPOOL_DIRECTORY = "spool"

/** A file that marks a memory which a run made, and in which nobody has yet asked for sessions to be recorded. */
export const RUNS_ONLY = "runs-only"

/** A briefing is wrapped in this tag, so that it is recognised and dropped when it comes back in a prompt. */
export const BRIEFING_TAG = "rick-memory"
