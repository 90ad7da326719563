import type { Handler } from "../../../services/run/Handlers.ts"
import type { StepServices } from "../services.ts"
import { confluenceReader, confluenceWriter } from "./page.ts"
import { estimator, planArchitect } from "./planning.ts"

export const confluenceHandlers: ReadonlyArray<Handler<StepServices>> = [
  confluenceReader,
  planArchitect,
  estimator,
  confluenceWriter
]
