import type { Handler } from "../../../services/run/Handlers.ts"
import type { StepServices } from "../services.ts"
import { postReview } from "./postReview.ts"
import { pullContext } from "./pullContext.ts"
import { pullWorkspace } from "./pullWorkspace.ts"
import { consolidator, pullReviewer } from "./reviewers.ts"

export const reviewHandlers: ReadonlyArray<Handler<StepServices>> = [
  pullWorkspace,
  pullContext,
  pullReviewer,
  consolidator,
  postReview
]
