/** The user's operations, carried out against the engine in this process. */
import { Effect, Layer } from "effect"
import { Api } from "../../services/system/Api.ts"
import { catalogOperations } from "./catalog.ts"
import { confluenceOperations } from "./confluence.ts"
import { diffOperations } from "./diffs.ts"
import { jiraOperations } from "./jira.ts"
import { liveOperations } from "./live.ts"
import { previewOperations } from "./preview.ts"
import { pullOperations } from "./pulls.ts"
import { runOperations } from "./runs.ts"
import { statsOperations } from "./stats.ts"
import { upkeepOperations } from "./upkeep.ts"
import { waveOperations } from "./waves.ts"

const make = Effect.gen(function* () {
  return Api.of({
    ...(yield* runOperations),
    ...(yield* diffOperations),
    ...(yield* liveOperations),
    ...(yield* previewOperations),
    ...(yield* catalogOperations),
    ...(yield* upkeepOperations),
    ...(yield* statsOperations),
    ...(yield* pullOperations),
    ...(yield* jiraOperations),
    ...(yield* confluenceOperations),
    ...(yield* waveOperations)
  })
})

export const layer: Layer.Layer<Api, never, Effect.Services<typeof make>> = Layer.effect(Api, make)
