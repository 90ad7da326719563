import { Context } from "effect"
import type { ProviderChoice } from "../../domain/memory/provider.ts"

export interface Place {
  /** The main checkout, which all of a repository's worktrees share a memory with. */
  readonly root: string
  /** `.simple-rick` in it. */
  readonly directory: string
  /** The worktree that the caller is in. */
  readonly checkout: string
  readonly branch?: string | undefined
  readonly commit?: string | undefined
}

/** The project whose memory is open. */
export class Project extends Context.Service<Project, Place & { readonly provider: ProviderChoice }>()(
  "rick/Project"
) {}
