/** The handlers that every Rick has. */
import type { Handler } from "../../services/run/Handlers.ts"
import { qualityGate, run } from "./checks.ts"
import { committer } from "./committer.ts"
import { contextSnapshot } from "./contextSnapshot.ts"
import { developer } from "./developer.ts"
import { external } from "./external.ts"
import { job } from "./job.ts"
import { persona, qa, reviewer } from "./judge.ts"
import { confluenceHandlers } from "./confluence/handlers.ts"
import { jiraHandlers } from "./jira/handlers.ts"
import { publisher } from "./publish/publisher.ts"
import { failingChecks } from "./pulls/failingChecks.ts"
import { feedbackAnalyzer, postReplies, prReplier, prThreads } from "./pulls/feedback.ts"
import { githubContext, jiraContext, ticketUpdate } from "./tickets/context.ts"
import { reviewHandlers } from "./review/handlers.ts"
import type { StepServices } from "./services.ts"
import { workspace } from "./workspace.ts"

export const builtInHandlers: ReadonlyArray<Handler<StepServices>> = [
  workspace,
  contextSnapshot,
  developer,
  job,
  reviewer,
  qa,
  persona,
  qualityGate,
  run,
  external,
  committer,
  publisher,
  jiraContext,
  githubContext,
  ticketUpdate,
  prThreads,
  feedbackAnalyzer,
  prReplier,
  postReplies,
  failingChecks,
  ...jiraHandlers,
  ...confluenceHandlers,
  ...reviewHandlers
]
