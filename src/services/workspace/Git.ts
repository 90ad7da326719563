import { Context, Effect, Schema } from "effect"
import type { Variables } from "../../domain/settings/variables.ts"

export class GitFailed extends Schema.TaggedError<GitFailed>()("GitFailed", {
  message: Schema.String,
  /** All that git printed. Absent when it could not be started. */
  output: Schema.optional(Schema.String)
}) {}

export interface GitOptions {
  readonly stdin?: string | undefined
  readonly env?: Variables | undefined
  /** The directory of hooks to run. Without it, none runs. */
  readonly hooks?: string | undefined
}

/** Runs git in `cwd` and returns its output, without the last line end. */
export class Git extends Context.Service<
  Git,
  (cwd: string, args: ReadonlyArray<string>, options?: GitOptions) => Effect.Effect<string, GitFailed>
>()("rick/Git") {}

/** False too where git does not know one of them. */
export const isAncestor = (
  { git_dir }: { readonly git_dir: string },
  older: string,
  newer: string
): Effect.Effect<boolean, never, Git> =>
  Effect.isSuccess(Git.use((git) => git(git_dir, ["merge-base", "--is-ancestor", older, newer])))

/** The top of the checkout that holds `directory`, if one does. */
export const rootOf = (git: Git["Service"], directory: string | undefined): Effect.Effect<string | undefined> =>
  directory ? Effect.orElseSucceed(git(directory, ["rev-parse", "--show-toplevel"]), () => undefined) : Effect.undefined
