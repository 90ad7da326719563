import { Effect } from "effect"
import type { ConfluenceApi } from "../../domain/api/confluence.ts"
import type { OperationsOf } from "../../services/system/Api.ts"

export const confluenceOperations: Effect.Effect<OperationsOf<typeof ConfluenceApi>> = Effect.succeed({})
