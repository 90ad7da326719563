import { Context, type Effect } from "effect"
import type { Remote } from "../../domain/workspace/remote.ts"
import type { GitFailed } from "./Git.ts"

/**
 * A checkout's remotes, reached with the user's own git credentials. `remote` is a name or a URL. Nothing here changes a
 * ref or a file of the checkout.
 */
export class Remotes extends Context.Service<
  Remotes,
  {
    /** `origin` comes first. */
    list(checkout: string): Effect.Effect<ReadonlyArray<Remote>, GitFailed>
    /** Absent if the remote is empty. */
    defaultBranch(checkout: string, remote: string): Effect.Effect<string | undefined, GitFailed>
    /** Where a ref is now. Absent if the remote has no such ref. */
    tip(checkout: string, remote: string, ref: string): Effect.Effect<string | undefined, GitFailed>
    /** The same, and the checkout then has that commit. */
    fetch(checkout: string, remote: string, ref: string): Effect.Effect<string | undefined, GitFailed>
    /** Proves that the remote takes pushes from this user. */
    checkPush(checkout: string, remote: string, commit: string): Effect.Effect<void, GitFailed>
  }
>()("rick/Remotes") {}
