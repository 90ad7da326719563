import { Context, Effect, type Scope } from "effect"
import type { Refused, StoreFailed } from "../../domain/errors.ts"
import type { Run } from "../../domain/run/run.ts"

export interface PlacementService {
  /** This node's name, where several share the store. */
  readonly node: string | undefined
  /** Whether this node believes that a run, or the work of that name, is its own. */
  isHere(name: string): boolean
  /** Returns only at a moment when no other node can have taken it over. */
  confirm(name: string): Effect.Effect<void>
  /** Keeps `work` going on one node at a time. */
  onOneNode<R>(name: string, work: Effect.Effect<void, never, R>): Effect.Effect<void, never, R | Scope.Scope>
  /** The run with this node's clone as its repository, and its checkpoints in that clone. */
  bring(run: Run): Effect.Effect<Run, Refused | StoreFailed>
}

/** Which node does what. By default there is one, and everything is here. */
export const Placement = Context.Reference<PlacementService>("rick/Placement", {
  defaultValue: () => ({
    node: undefined,
    isHere: () => true,
    confirm: () => Effect.void,
    onOneNode: (_name, work) => Effect.asVoid(Effect.forkScoped(work)),
    bring: Effect.succeed
  })
})

/** The name of something of which each node has its own. */
export const nameOn = ({ node }: PlacementService, name: string): string =>
  node === undefined ? name : `${name}@${node}`
