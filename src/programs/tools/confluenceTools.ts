import { Effect } from "effect"
import { Toolkit } from "effect/ai"
import type { Caller } from "../../domain/api/runs.ts"

export const ConfluenceTools = Toolkit.make()

export const confluenceToolHandlers = Effect.fnUntraced(function* (_caller: Caller) {
  return yield* ConfluenceTools.toHandlers({})
})
