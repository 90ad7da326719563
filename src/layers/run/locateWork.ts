/** The commit that a run starts from, and where its own commit goes. */
import { Effect } from "effect"
import type { StartRequest } from "../../domain/run/plan.ts"
import type { RunSettings } from "../../domain/settings/settings.ts"
import { makesCommit, type Workflow } from "../../domain/workflow/definition.ts"
import { Git } from "../../services/workspace/Git.ts"
import { type Checkout, pinBase } from "../workspace/repository.ts"
import { freshBase, mainRemote, newBranch, pullBranch } from "./destination.ts"
import type { Found } from "./subjects.ts"

/** A pull request is worked on from its last commit and reviewed from where it left its base. A ticket starts from the remote. */
export const locateWork = Effect.fnUntraced(function* (
  request: StartRequest,
  workflow: Workflow,
  checkout: Checkout,
  { publish }: RunSettings,
  found: Found | undefined,
  readsSubject: boolean
) {
  const git = yield* Git
  const commits = makesCommit(workflow)
  const publishes = commits && publish !== "none"
  const { pull, subject } = found ?? {}
  if (subject?.kind === "pull" && pull && found?.remote) {
    const repo = yield* pinBase(git, checkout, commits ? subject.head : subject.fork_point)
    return { repo, destination: publishes ? yield* pullBranch(repo, pull, found.remote) : undefined }
  }
  const isTicket = (commits || !readsSubject) && (subject?.kind === "ticket" || subject?.kind === "issue")
  const isShared = (isTicket && readsSubject) || (publishes && publish !== undefined)
  const remote = isShared || isTicket ? (found?.remote ?? (yield* mainRemote(checkout))) : undefined
  const fresh = isTicket && remote ? yield* freshBase(checkout, remote, request.base) : undefined
  const checkedOut =
    commits && !isTicket && request.base === undefined
      ? git(checkout.path, ["branch", "--show-current"])
      : Effect.succeed("")
  const [repo, current] = yield* Effect.all([pinBase(git, checkout, fresh ?? request.base), checkedOut], {
    concurrency: 2
  })
  const from = request.base ?? (current || undefined)
  if (!isShared || publish === "none") return { repo, base_ref: from }
  const github = subject?.kind === "issue" ? subject.repo : undefined
  return {
    repo,
    base_ref: from,
    destination: yield* newBranch(repo, { publish: publish ?? "auto", from, remote, github })
  }
})
