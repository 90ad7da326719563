import type { Handler } from "../../../services/run/Handlers.ts"
import type { StepServices } from "../services.ts"

export const confluenceHandlers: ReadonlyArray<Handler<StepServices>> = []
