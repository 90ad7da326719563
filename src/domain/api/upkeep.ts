/** Giving disk space back, and erasing a run's text. */
import { Schema } from "effect"
import { Rpc, RpcGroup } from "effect/rpc"
import { RickError } from "../errors.ts"

const Freed = Schema.Struct({ runs: Schema.Int, bytes: Schema.Finite })

export const Collection = Schema.Struct({
  /** An age such as `30d`, or a date. */
  older_than: Schema.String,
  dry_run: Schema.Boolean,
  /** Rewrites the database however large it is. */
  rewrite: Schema.optional(Schema.Boolean)
})
export type Collection = typeof Collection.Type

export const Collected = Schema.Struct({
  dry_run: Schema.Boolean,
  /** Runs that last changed before this time count as old. */
  before: Schema.String,
  workspaces: Schema.Array(Schema.String),
  transcripts: Freed,
  bundles: Freed,
  kept: Schema.Array(
    Schema.Struct({
      workflow_id: Schema.String,
      what: Schema.Literals(["workspace", "bundles"]),
      reason: Schema.String
    })
  )
})
export type Collected = typeof Collected.Type

export const Erased = Schema.Struct({
  workflow_id: Schema.String,
  /** How many lessons memory forgot. */
  lessons: Schema.Int,
  /** The places that may still hold some of its text, a sentence each. */
  stays: Schema.Array(Schema.String)
})
export type Erased = typeof Erased.Type

export const UpkeepApi = RpcGroup.make(
  Rpc.make("gc", { payload: Collection.fields, success: Collected, error: RickError }),
  Rpc.make("erase", { payload: { id: Schema.String }, success: Erased, error: RickError })
)
