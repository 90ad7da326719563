import { Context, type Effect, Schema, type Scope } from "effect"
import type { Repository } from "../../domain/run/plan.ts"
import type { StepState } from "../../domain/run/run.ts"
import type { RunSettings } from "../../domain/settings/settings.ts"

/** The run that a workspace belongs to. */
export interface Site {
  readonly run: string
  readonly repo: Repository
  readonly settings: RunSettings
  log(text: string): Effect.Effect<void>
}

export class WorkspaceFailed extends Schema.TaggedError<WorkspaceFailed>()("WorkspaceFailed", {
  message: Schema.String
}) {}

/** The project's setup command failed. The message holds the part of its output that shows why. */
export class SetupFailed extends Schema.TaggedError<SetupFailed>()("SetupFailed", { message: Schema.String }) {}

/** Each run's own git worktree. The user's checkout is only ever read. */
export class Workspaces extends Context.Service<
  Workspaces,
  {
    /** Checks out the base, adds the `copy` files and runs setup. Replaces a half-made workspace. Returns its path. */
    create(site: Site): Effect.Effect<string, WorkspaceFailed | SetupFailed>
    /** Starts on the second checkout in the background, so that `cleanCopy` has only the change to apply. */
    anticipateChecks(site: Site): Effect.Effect<void>
    /** Whether it is there and whole. */
    exists(site: Site): Effect.Effect<boolean, WorkspaceFailed>
    /** If the workspace has been deleted, makes it again with `tree` in it. */
    open(site: Site, tree: string): Effect.Effect<void, WorkspaceFailed | SetupFailed>
    /** New files that the last snapshot lacks because git cannot store them. */
    unsaved(site: Site): Effect.Effect<ReadonlyArray<string>, WorkspaceFailed>
    /** New files that git ignores, other than setup's. */
    ignored(site: Site): Effect.Effect<ReadonlyArray<string>, WorkspaceFailed>
    /** The tree of the files as they are, whatever was staged or committed. Ignored files and setup's are not in it. */
    snapshot(site: Site): Effect.Effect<string, WorkspaceFailed>
    /** A snapshot that is also kept under `refs/rick/` in the user's repository. */
    checkpoint(site: Site, step: Pick<StepState, "id" | "attempt" | "round">): Effect.Effect<string, WorkspaceFailed>
    /** Makes the files match `tree`. */
    restore(site: Site, tree: string): Effect.Effect<void, WorkspaceFailed>
    /** If a manifest differs between the trees, updates the lock files and runs setup again. Returns whether it did. */
    updateDependencies(site: Site, from: string, to: string): Effect.Effect<boolean, WorkspaceFailed | SetupFailed>
    /** Deletes both checkouts. Checkpoints stay. */
    remove(site: Site): Effect.Effect<void, WorkspaceFailed>
    /** A second checkout, the caller's alone, with nothing but `tree`, the `copy` files and what setup makes. */
    cleanCopy(site: Site, tree: string): Effect.Effect<string, WorkspaceFailed | SetupFailed, Scope.Scope>
  }
>()("rick/Workspaces") {}
