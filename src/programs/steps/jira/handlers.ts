import type { Handler } from "../../../services/run/Handlers.ts"
import type { StepServices } from "../services.ts"

export const jiraHandlers: ReadonlyArray<Handler<StepServices>> = []
