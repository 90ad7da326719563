import { Effect } from "effect"
import { Toolkit } from "effect/ai"
import type { Caller } from "../../domain/api/runs.ts"

export const WaveTools = Toolkit.make()

export const waveToolHandlers = Effect.fnUntraced(function* (_caller: Caller) {
  return yield* WaveTools.toHandlers({})
})
