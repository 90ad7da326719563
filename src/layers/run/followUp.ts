/** From a completed run and guidance to the plan of a run that carries on from it, on its branch. */
import { Effect } from "effect"
import { redact } from "../../domain/capture/redact.ts"
import { Refused } from "../../domain/errors.ts"
import { replay } from "../../domain/run/evolve.ts"
import type { Plan, Repository } from "../../domain/run/plan.ts"
import type { Run } from "../../domain/run/run.ts"
import { isOn } from "../../domain/settings/variables.ts"
import { clip } from "../../domain/text.ts"
import type { Publication } from "../../domain/tracker/subject.ts"
import { withPublisher } from "../../domain/workflow/publishing.ts"
import { Catalog } from "../../services/run/Catalog.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { Settings } from "../../services/system/Settings.ts"
import { Git, isAncestor } from "../../services/workspace/Git.ts"
import { pinBase } from "../workspace/repository.ts"
import { checkPrompt, NO_GATE } from "./draftPlan.ts"

/** The last commit in the base that any run pushed to the branch. If the remote loses it, pushing would bring it back. */
const lastPushed = Effect.fnUntraced(function* (repo: Repository, { branch, commit }: Publication) {
  const store = yield* EventStore
  let last = commit
  for (const { workflow_id } of (yield* store.list({ branch }, { limit: 50 })).items) {
    const pushed = replay(yield* store.stream(workflow_id))?.published?.commit ?? last
    if (pushed !== last && (yield* isAncestor(repo, last, pushed)) && (yield* isAncestor(repo, pushed, repo.base)))
      last = pushed
  }
  return last
})

export const draftFollowUp = Effect.fnUntraced(function* (
  { commit, guidance: standing, id, plan: earlier, published }: Run,
  guidance: string
) {
  const { repo: checkout } = earlier
  if (commit === undefined || checkout === undefined)
    return yield* new Refused({ message: "The run made no commit to follow up. Start a new one with `rick run`." })
  yield* checkPrompt(guidance)
  const git = yield* Git
  // The branch may have moved on since, by an earlier follow-up or by hand, or have been deleted.
  const repo = yield* Effect.firstSuccessOf(
    [`refs/heads/${commit.branch}`, commit.commit].map((ref) => pinBase(git, checkout, ref))
  )
  const task = [earlier.prompt, ...standing.map(({ content }) => content)]
    .map((text) => clip(text, 20_000))
    .join("\n\n")
  // A gate that was left out comes back, unless the server itself is set to leave it out.
  const skipsGate = earlier.skips_gate && isOn((yield* (yield* Settings).variables).RICK_DISABLE_QUALITY_GATE)
  const workflow =
    earlier.skips_gate && !skipsGate
      ? yield* (yield* Catalog).workflow(earlier.workflow.id, repo.path)
      : earlier.workflow
  const destination = earlier.destination && {
    ...earlier.destination,
    branch: published?.branch,
    seen: published && (yield* lastPushed(repo, published))
  }
  const plan: Plan = {
    ...earlier,
    destination,
    prompt: `${redact(guidance).trim()}\n\nThis follows up a task that is done and committed:\n\n${task}`,
    repo,
    branch: commit.branch,
    follows: id,
    key: undefined,
    workflow: { ...workflow, steps: withPublisher(workflow.steps, destination !== undefined) },
    skips_gate: skipsGate || undefined,
    notes: skipsGate ? [NO_GATE] : []
  }
  return plan
})
