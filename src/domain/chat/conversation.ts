/** A conversation with the operator, as it is shown and stored. Its texts are already redacted. */
import { Schema } from "effect"

/** Never used twice in a conversation, even after it is cleared, so an approval fits one call only. */
const id = Schema.Int

export const Call = Schema.Struct({
  id,
  kind: Schema.Literal("call"),
  /** The same for calls that the model asked for together. */
  round: Schema.Int,
  tool: Schema.String,
  arguments: Schema.JsonObject,
  state: Schema.Literals(["queued", "asking", "running", "done", "failed", "declined", "stopped"]),
  result: Schema.String
})
export type Call = typeof Call.Type

const Said = Schema.Struct({
  id,
  /** `notice` and `error` are Rick's own words, which no model sees. */
  kind: Schema.Literals(["user", "answer", "notice", "error"]),
  text: Schema.String
})
export type Said = typeof Said.Type

export const Entry = Schema.Union([Said, Call])
export type Entry = typeof Entry.Type

export const Conversation = Schema.Struct({
  entries: Schema.Array(Entry),
  next: Schema.Int,
  busy: Schema.Boolean,
  /** The ids of the latest messages, so that one which is sent again changes nothing. */
  received: Schema.Array(Schema.String)
})
export type Conversation = typeof Conversation.Type

export const EMPTY: Conversation = { entries: [], next: 1, busy: false, received: [] }

const ENTRIES_KEPT = 300

export type Draft = Omit<Said, "id"> | Omit<Call, "id">

export const append = (conversation: Conversation, draft: Draft): Conversation => ({
  ...conversation,
  entries: [...conversation.entries, { ...draft, id: conversation.next }].slice(-ENTRIES_KEPT),
  next: conversation.next + 1
})

export const advance = (conversation: Conversation, call: number, state: Call["state"], result = ""): Conversation => ({
  ...conversation,
  entries: conversation.entries.map((entry) =>
    entry.id === call && entry.kind === "call" ? { ...entry, state, result } : entry
  )
})

export const isOpen = ({ state }: Call): boolean => state === "queued" || state === "asking" || state === "running"

/** Ends the turn. A call that it leaves open is never taken up again. */
export const settle = (conversation: Conversation): Conversation => ({
  ...conversation,
  busy: false,
  entries: conversation.entries.map((entry) => {
    if (entry.kind !== "call" || !isOpen(entry)) return entry
    const result =
      entry.state === "running"
        ? "Stopped while it ran, so it may have taken effect. Check before you repeat it."
        : "Stopped before it ran."
    return { ...entry, state: "stopped", result }
  })
})

/** The entries that are new or have changed. Those before `first` are gone. */
export const ChatUpdate = Schema.Struct({ first: Schema.Int, entries: Schema.Array(Entry), busy: Schema.Boolean })
export type ChatUpdate = typeof ChatUpdate.Type

export const updateBetween = (before: Conversation, after: Conversation): ChatUpdate => {
  const known = new Set(before.entries)
  return {
    first: after.entries[0]?.id ?? after.next,
    entries: after.entries.filter((entry) => !known.has(entry)),
    busy: after.busy
  }
}

/** Applying an update twice is harmless, and a stream's first one holds everything. */
export const applyUpdate = (entries: ReadonlyArray<Entry>, update: ChatUpdate): ReadonlyArray<Entry> => [
  ...new Map(
    [...entries.filter((entry) => entry.id >= update.first), ...update.entries].map((entry) => [entry.id, entry])
  ).values()
]
