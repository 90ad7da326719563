import { Effect } from "effect"
import type { WaveApi } from "../../domain/api/waves.ts"
import type { OperationsOf } from "../../services/system/Api.ts"

export const waveOperations: Effect.Effect<OperationsOf<typeof WaveApi>> = Effect.succeed({})
