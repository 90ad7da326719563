import { Context, type Effect } from "effect"
import type { Refused } from "../../domain/errors.ts"
import type { ChatSettings } from "../../domain/settings/chat.ts"
import type { RunSettings } from "../../domain/settings/settings.ts"
import type { Triggers } from "../../domain/settings/triggers.ts"
import type { Variables } from "../../domain/settings/variables.ts"

/** The user's and the project's settings, read afresh on every call. */
export class Settings extends Context.Service<
  Settings,
  {
    /** `project` is the root of the user's checkout, and `path` the caller's PATH. */
    load(project: string | undefined, path: string): Effect.Effect<RunSettings, Refused>
    /** Whom to tell of a run's end. A webhook's URL is a secret, so this is never pinned with a run. */
    notify(project: string | undefined): Effect.Effect<ReadonlyArray<string>, Refused>
    /** From the user's file alone, so that no checkout can make Rick start runs. */
    readonly triggers: Effect.Effect<Triggers, Refused>
    /** From the user's file alone, so that no checkout can choose where a conversation goes. */
    readonly chat: Effect.Effect<ChatSettings, Refused>
    /** The `env` file under the shell's variables. */
    readonly variables: Effect.Effect<Variables, Refused>
  }
>()("rick/Settings") {}
