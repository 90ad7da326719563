/** The errors that reach users. Each message names the cause and ends with the next step. */
import { Schema } from "effect"
import { TrackerFailed } from "./tracker/failure.ts"

const fields = { message: Schema.String }

/** Bad input, or a command that the run's state does not allow. Nothing was changed. */
export class Refused extends Schema.TaggedError<Refused>()("Refused", fields) {}

/** For a failure that came before anything was changed, and whose message already says what to do. */
export const asRefused = ({ message }: { readonly message: string }): Refused => new Refused({ message })

export const unknownRun = (id: string): Refused =>
  new Refused({ message: `There is no run "${id}". List the runs with \`rick status\`.` })

/** Checks cannot be confined on this machine. `isDefault` means that the user chose no sandbox of their own. */
export class SandboxUnavailable extends Schema.TaggedError<SandboxUnavailable>()("SandboxUnavailable", {
  ...fields,
  isDefault: Schema.optional(Schema.Boolean)
}) {}

/** The event store could not be read or written. Nothing was acknowledged. */
export class StoreFailed extends Schema.TaggedError<StoreFailed>()("StoreFailed", fields) {}

/** The server cannot be started or reached. */
export class ServerUnavailable extends Schema.TaggedError<ServerUnavailable>()("ServerUnavailable", fields) {}

export const RickError = Schema.Union([Refused, SandboxUnavailable, StoreFailed, ServerUnavailable, TrackerFailed])
export type RickError = typeof RickError.Type
