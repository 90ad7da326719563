import { Context } from "effect"

/** The project whose memory is open. */
export class Project extends Context.Service<
  Project,
  {
    /** The main checkout, which all of a repository's worktrees share a memory with. */
    readonly root: string
    /** `.simple-rick` in it. */
    readonly directory: string
    /** The worktree that the caller is in. */
    readonly checkout: string
    readonly branch?: string | undefined
    readonly commit?: string | undefined
  }
>()("rick/Project") {}
