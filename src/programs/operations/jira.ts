import { Effect } from "effect"
import type { JiraApi } from "../../domain/api/jira.ts"
import type { OperationsOf } from "../../services/system/Api.ts"

export const jiraOperations: Effect.Effect<OperationsOf<typeof JiraApi>> = Effect.succeed({})
