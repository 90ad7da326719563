/** Finds out how far tickets have got, from their runs, the base branch and their pull requests. */
import { Cache, Effect } from "effect"
import type { RunStatus } from "../../domain/run/status.ts"
import type { Numbered } from "../../domain/tracker/github.ts"
import { readReference } from "../../domain/tracker/reference.ts"
import { type Item, type Progress, progressOf } from "../../domain/tracker/waves.ts"
import { mainFirst } from "../../domain/workspace/remote.ts"
import { GitHub } from "../../services/tracker/GitHub.ts"
import { Jira } from "../../services/tracker/Jira.ts"
import { isAncestor } from "../../services/workspace/Git.ts"
import { Remotes } from "../../services/workspace/Remotes.ts"
import { READS } from "./readEpic.ts"
import { runsOf } from "./ticketRuns.ts"

const ALL = { capacity: Number.MAX_SAFE_INTEGER }

/** The commit that a ticket's run would start from now. */
const baseOf = Effect.fnUntraced(function* (checkout: string) {
  const remotes = yield* Remotes
  const [remote] = mainFirst(yield* remotes.list(checkout))
  const branch = remote && (yield* remotes.defaultBranch(checkout, remote.name))
  return (remote && branch && (yield* remotes.fetch(checkout, remote.name, `refs/heads/${branch}`))) ?? "HEAD"
})

/** The pull requests that the tracker ties to a ticket, whoever opened them. */
const linkedPulls = Effect.fnUntraced(function* (ticket: string) {
  const named = readReference(ticket)
  if (named?.kind === "github") return yield* (yield* GitHub).closingPulls(named)
  return (yield* (yield* Jira).webLinks(ticket)).map(({ url }) => url).filter((url) => /\/pull\/\d/.test(url))
})

/** Each base is fetched once, and each pull request read once. What cannot be read is `unknown`, which never clears. */
export const readProgress = Effect.fnUntraced(function* (items: ReadonlyArray<Item>) {
  const github = yield* GitHub
  const bases = yield* Cache.make({ ...ALL, lookup: baseOf })
  const repositories = yield* Cache.make({ ...ALL, lookup: (repo: string) => github.repository(repo) })
  const pulls = yield* Cache.make({
    ...ALL,
    lookup: Effect.fnUntraced(function* (named: Numbered) {
      const { base, repo, state, url } = yield* github.pull(named)
      const isForBase = state === "merged" && base.ref === (yield* Cache.get(repositories, repo)).defaultBranch
      return { url, state, isForBase }
    })
  })

  const isInBase = Effect.fnUntraced(function* ({ commit, pr_url, repo }: RunStatus) {
    if (commit === null || repo === null) return false
    // A pull request still tells, once the checkout has gone.
    const base = yield* Effect.catchIf(
      Cache.get(bases, repo),
      () => pr_url !== null,
      () => Effect.undefined
    )
    return base !== undefined && (yield* isAncestor({ git_dir: repo }, commit, base))
  })

  const progress = Effect.fnUntraced(function* (item: Item) {
    const runs = yield* runsOf(item.ticket)
    const last = runs.find(({ commit }) => commit !== null)
    if (last && (yield* isInBase(last))) return progressOf(item, { runs, isInBase: true, pulls: [] })
    const host = yield* github.host
    const urls = [...runs.flatMap(({ pr_url }) => pr_url ?? []), ...(yield* linkedPulls(item.ticket))]
    const named = urls.flatMap((url) => {
      const found = readReference(url)
      return found?.kind === "github" && found.host === host ? [{ repo: found.repo, number: found.number }] : []
    })
    const found = yield* Effect.forEach(named, (each) => Cache.get(pulls, each))
    return progressOf(item, { runs, isInBase: false, pulls: found })
  })

  const entries = yield* Effect.forEach(
    items,
    (item) =>
      progress(item).pipe(
        Effect.catch(({ message }) => Effect.succeed(unknown(message))),
        Effect.map((found) => [item.ticket, found] as const)
      ),
    READS
  )
  const known = new Map(entries)
  return (ticket: string): Progress => known.get(ticket) ?? unknown(null)
})

const unknown = (detail: string | null): Progress => ({ state: "unknown", detail, workflow_id: null, pr_url: null })
