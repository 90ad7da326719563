/** Steps in which an agent reads and does not write: `reviewer`, `qa`, and any step with a `persona`. */
import { Effect } from "effect"
import { ASK_AGAIN, type Change } from "../../domain/agent/prompt.ts"
import { readVerdict } from "../../domain/review/readVerdict.ts"
import { PERSONA_HANDLER } from "../../domain/workflow/resolve.ts"
import { affectsChecks, isCache } from "../../domain/workspace/paths.ts"
import {
  type Handler,
  NeedsPerson,
  type StepContext,
  type StepError,
  type StepResult
} from "../../services/run/Handlers.ts"
import { Git, type GitFailed } from "../../services/workspace/Git.ts"
import { Workspaces } from "../../services/workspace/Workspaces.ts"
import { type AgentServices, type Answer, askAgent, askForHint, prepareAgent } from "./agent.ts"
import type { Conversation } from "./conversation.ts"
import { type Workplace, workplaceOf } from "./site.ts"

type Services = AgentServices | Workspaces | Git

/** A larger file is only named in the diff, as a binary one is. */
const LARGEST_SHOWN = "2m"

export const changeIn = Effect.fnUntraced(function* (
  site: Workplace,
  judged: string | undefined
): Effect.fn.Return<Change, StepError, Git | Workspaces> {
  const { repo, settings, tree } = site
  const git = yield* Git
  const since = judged === tree ? undefined : judged
  const diff = (from: string, ...format: ReadonlyArray<string>): Effect.Effect<string, GitFailed> =>
    git(repo.git_dir, ["-c", `core.bigFileThreshold=${LARGEST_SHOWN}`, "diff-tree", "-r", ...format, from, tree])
  const [names, stat, patch, ignored] = yield* Effect.all(
    [
      diff(repo.base_tree, "-z", "--name-only"),
      diff(repo.base_tree, "-M", "--stat=120"),
      diff(since ?? repo.base_tree, "-M", "-p", "-U8"),
      (yield* Workspaces).ignored(site)
    ],
    { concurrency: 3 }
  )
  const commands = Object.values(settings.checks ?? {}).join(" ")
  return {
    stat,
    patch,
    ignored: ignored.filter((path) => !isCache(path)),
    isIncrement: since !== undefined,
    sensitive: names.split("\0").filter((name) => name !== "" && (affectsChecks(name) || commands.includes(name)))
  }
})

const verdictFrom = Effect.fnUntraced(function* (
  context: StepContext,
  change?: Change
): Effect.fn.Return<StepResult, StepError, AgentServices> {
  // Each round is judged afresh: an earlier round's conversation holds the files of another tree.
  let earlier: Conversation | undefined
  for (const reminder of [undefined, ASK_AGAIN]) {
    const { conversation, text }: Answer = yield* askAgent(context, { change, reminder, earlier })
    earlier = conversation
    const verdict = readVerdict(text)
    if (verdict) return { output: text, verdict }
    yield* context.log(`No readable verdict in this answer:\n${text}`)
  }
  return yield* new NeedsPerson({
    message: "The agent was asked twice and gave no readable verdict. Read its answers with `rick logs`."
  })
})

/** Ties a verdict to the run's tree: the workspace must hold that tree `before` the judgement, and after it. */
export const onRunsTree = Effect.fnUntraced(function* <R>(
  context: StepContext,
  site: Workplace,
  before: string,
  judgement: Effect.Effect<StepResult, StepError, R>
): Effect.fn.Return<StepResult, StepError, R | Workspaces | Git> {
  const workspaces = yield* Workspaces
  if (before !== site.tree) return { tree: yield* workspaces.checkpoint(site, context.step) }

  const result = yield* judgement
  const after = yield* workspaces.snapshot(site)
  if (after === site.tree) return { ...result, tree: after }
  const files = yield* (yield* Git)(site.repo.git_dir, ["diff-tree", "-r", "--name-only", site.tree, after])
  return yield* new NeedsPerson({
    message:
      `Files changed during this read-only step (${files.split("\n").slice(0, 10).join(", ")}), so its verdict does not count. ` +
      `Undo that in ${site.workspace}, or leave it to be judged as part of the change.`
  })
})

const judge = Effect.fnUntraced(function* (context: StepContext): Effect.fn.Return<StepResult, StepError, Services> {
  if (context.run.workspace === undefined) return yield* verdictFrom(context)
  const site = yield* workplaceOf(context)
  const workspaces = yield* Workspaces
  const [before, change] = yield* Effect.all([workspaces.snapshot(site), changeIn(site, context.step.judged)], {
    concurrency: 2
  })
  return yield* onRunsTree(context, site, before, verdictFrom(context, change))
})

const judging = (name: string): Handler<Services> => ({
  name,
  role: "judge",
  persona: name,
  prepare: prepareAgent,
  run: judge
})

export const reviewer: Handler<Services> = judging("reviewer")
export const qa: Handler<Services> = judging("qa")

/** A judge where the step has `feedback_to`. Otherwise its answer is advice for the steps after it. */
export const persona: Handler<Services> = {
  name: PERSONA_HANDLER,
  persona: "reviewer",
  prepare: prepareAgent,
  hint: askForHint,
  run: (context) =>
    context.step.role === "judge" ? judge(context) : Effect.map(askAgent(context), ({ text }) => ({ output: text }))
}
