import { Effect } from "effect"
import { Toolkit } from "effect/ai"
import type { Caller } from "../../domain/api/runs.ts"

export const JiraTools = Toolkit.make()

export const jiraToolHandlers = Effect.fnUntraced(function* (_caller: Caller) {
  return yield* JiraTools.toHandlers({})
})
