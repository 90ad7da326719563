import type { Handler } from "../../../services/run/Handlers.ts"
import type { StepServices } from "../services.ts"
import { projectManager } from "./projectManager.ts"
import { ticketDiffs } from "./pulls.ts"
import { qaAnalyzer, qaJiraWriter } from "./qaSteps.ts"
import { taskCreator } from "./taskCreator.ts"

export const jiraHandlers: ReadonlyArray<Handler<StepServices>> = [
  projectManager,
  taskCreator,
  ticketDiffs,
  qaAnalyzer,
  qaJiraWriter
]
