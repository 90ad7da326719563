/** Works out which commit a run starts from and where its own commit goes, and proves that it can go there. */
import { Effect } from "effect"
import { Refused } from "../../domain/errors.ts"
import type { Repository } from "../../domain/run/plan.ts"
import type { Pull } from "../../domain/tracker/github.ts"
import { shortForm } from "../../domain/tracker/reference.ts"
import type { Destination } from "../../domain/tracker/subject.ts"
import { isRemoteOf, mainFirst, type Remote, repoOn, usesHttp } from "../../domain/workspace/remote.ts"
import { GitHub } from "../../services/tracker/GitHub.ts"
import type { GitFailed } from "../../services/workspace/Git.ts"
import { Remotes } from "../../services/workspace/Remotes.ts"
import type { Checkout } from "../workspace/repository.ts"

const LOCAL = "or set `publish: none`"

export const mainRemote = Effect.fnUntraced(function* ({ path }: Checkout) {
  return mainFirst(yield* (yield* Remotes).list(path))[0]
})

const branchOn = ({ name }: Remote, ref: string): string =>
  ref.startsWith(`${name}/`) ? ref.slice(name.length + 1) : ref

/** For a ticket: the remote's branch as it is now. Absent where the remote has no such branch. */
export const freshBase = Effect.fnUntraced(function* ({ path }: Checkout, remote: Remote, asked: string | undefined) {
  const remotes = yield* Remotes
  const branch = asked === undefined ? yield* remotes.defaultBranch(path, remote.name) : branchOn(remote, asked)
  return branch === undefined ? undefined : yield* remotes.fetch(path, remote.name, `refs/heads/${branch}`)
})

/** The branch that the run started from, if the remote has it, or else the default branch. */
const baseBranch = Effect.fnUntraced(function* ({ path }: Repository, remote: Remote, from: string | undefined) {
  const remotes = yield* Remotes
  const at = (branch: string): Effect.Effect<Destination["base"], GitFailed> =>
    Effect.map(remotes.tip(path, remote.name, `refs/heads/${branch}`), (seen) => ({
      remote: remote.name,
      branch,
      seen
    }))
  const named = from ? yield* at(branchOn(remote, from)) : undefined
  if (named?.seen !== undefined) return named
  const usual = yield* remotes.defaultBranch(path, remote.name)
  if (usual !== undefined) return yield* at(usual)
  return yield* new Refused({ message: `The remote ${remote.name} has no default branch. Push one first, ${LOCAL}.` })
})

/** The repository itself, or else the user's fork of it. */
const headRepository = Effect.fnUntraced(function* ({ path }: Repository, main: Remote, repo: string) {
  const github = yield* GitHub
  const host = yield* github.host
  const forks = (yield* (yield* Remotes).list(path)).filter(({ name }) => name !== main.name)
  const candidates = [[main, repo] as const, ...forks.map((remote) => [remote, repoOn(host, remote)] as const)]
  for (const [remote, name] of candidates) {
    const found = name === undefined ? undefined : yield* github.repository(name)
    if (found?.canPush) return { remote: remote.name, owner: found.repo.replace(/\/.*/, "") }
  }
  return yield* new Refused({
    message: `The GitHub token may not push to ${repo}. Give GITHUB_TOKEN that permission, add your fork as a remote, ${LOCAL}.`
  })
})

export interface Wish {
  /** `auto` opens a pull request where the remote is GitHub, and otherwise does nothing. */
  readonly publish: "push" | "pr" | "auto"
  /** The ref that the run started from. Absent for the remote's default branch. */
  readonly from: string | undefined
  readonly remote: Remote | undefined
  /** The remote's repository on GitHub, where that is already known. */
  readonly github?: string | undefined
}

export const newBranch = Effect.fnUntraced(function* (repo: Repository, { from, publish, remote, ...wish }: Wish) {
  const host = yield* (yield* GitHub).host
  const name = wish.github ?? (remote && repoOn(host, remote))
  if (publish === "auto" && name === undefined) return undefined
  if (remote === undefined)
    return yield* new Refused({ message: `${repo.path} has no remote to publish to. Add one, ${LOCAL}.` })
  if (publish === "pr" && name === undefined) {
    return yield* new Refused({
      message: `A pull request needs a remote on ${host}, and ${remote.name} is not. Set GITHUB_API_URL for GitHub Enterprise, or set \`publish: push\`.`
    })
  }
  const remotes = yield* Remotes
  const head = publish === "push" || name === undefined ? undefined : yield* headRepository(repo, remote, name)
  const destination: Destination = {
    remote: head?.remote ?? (yield* remotes.list(repo.path))[0]?.name ?? remote.name,
    base: yield* baseBranch(repo, remote, from),
    pull: head && name !== undefined ? { repo: name, owner: head.owner, draft: true } : undefined
  }
  yield* remotes.checkPush(repo.path, destination.remote, repo.base)
  return destination
})

export const pullBranch = Effect.fnUntraced(function* (repo: Repository, pull: Pull, remote: Remote) {
  const github = yield* GitHub
  const remotes = yield* Remotes
  const refuse = (why: string): Refused => new Refused({ message: `Cannot push to ${shortForm(pull)}: ${why}` })
  if (pull.head.repo === undefined) return yield* refuse("its fork has been deleted. Open a new pull request.")
  const [head, base] = yield* Effect.all([github.repository(pull.head.repo), github.repository(pull.repo)], {
    concurrency: 2
  })
  if (pull.head.ref === head.defaultBranch)
    return yield* refuse(
      `it comes from the default branch of ${head.repo}, and Rick never pushes to one. Open it from another branch.`
    )
  if (!head.canPush && !(base.canPush && pull.maintainerCanModify)) {
    return yield* refuse(
      head.repo === base.repo || !base.canPush
        ? `the GitHub token may not push to ${head.repo}. Give GITHUB_TOKEN that permission.`
        : `it comes from the fork ${head.repo}. Ask its author to allow edits by maintainers.`
    )
  }
  const known =
    head.repo === base.repo ? remote : (yield* remotes.list(repo.path)).find((each) => isRemoteOf(each, head.repo))
  const destination: Destination = {
    remote: known?.name ?? (usesHttp(remote) ? head.cloneUrl : head.sshUrl),
    branch: pull.head.ref,
    seen: repo.base,
    base: { remote: remote.name, branch: pull.base.ref }
  }
  // A maintainer may push to the pull request's branch of a fork, and to no other, so a trial would prove nothing there.
  if (head.canPush) yield* remotes.checkPush(repo.path, destination.remote, repo.base)
  return destination
})
