/** What single commits tell: the decisions they imply, what was tried and taken back, and what changed lately. */
import { shortId } from "../../text.ts"
import { type Commit, day, explanation, gist, isFix, isRoutine } from "./commit.ts"
import { lead, listed, shorten } from "./prose.ts"
import type { Finding } from "./tree.ts"

const MAX_DECISIONS = 30
const MAX_REVERTS = 20
const MAX_COMMITS = 80
const MAX_OLDER_FIXES = 40
const YEAR = 365 * 86_400_000

interface Revert {
  readonly commit: Commit
  /** The subject of what it took back, where it names one. */
  readonly subject: string | undefined
  readonly target: Commit | undefined
}

/** The reverts that stand. One that was itself reverted took nothing back. Commits come newest first. */
const standingReverts = (commits: ReadonlyArray<Commit>): ReadonlyArray<Revert> => {
  const found: Array<Revert> = []
  const undone = new Set<Commit | undefined>()
  for (const [index, commit] of commits.entries()) {
    const hash = /This reverts commit ([0-9a-f]{7,})/.exec(commit.body)?.[1]
    const isRevert = hash !== undefined || /^revert/i.test(commit.subject) || /^revert/i.test(gist(commit))
    if (!isRevert || undone.has(commit)) continue
    const quoted = /^revert:? "(.*)"|^revert: (.*)/i.exec(commit.subject)
    const subject = quoted?.[1] ?? quoted?.[2]
    // A rebase or squash leaves the hash pointing nowhere, and the subject as it was.
    const target =
      commits.find((other) => hash !== undefined && other.hash.startsWith(hash)) ??
      commits.find((other, position) => position > index && other.subject === subject)
    undone.add(target)
    found.push({ commit, subject: target?.subject ?? subject, target })
  }
  return found
}

const about = (commit: Commit): Omit<Finding, "kind"> => ({
  key: commit.hash,
  text: [
    commit.subject,
    shorten(commit.body, 1500),
    commit.files.length > 0 ? `Files: ${listed(commit.files, 12)}` : ""
  ]
    .filter((part) => part !== "")
    .join("\n\n"),
  at: commit.at,
  ref: shortId(commit.hash),
  commit: commit.hash,
  files: commit.files.slice(0, 20)
})

const withReason = (claim: string, commit: Commit): string =>
  `${shorten(claim.replace(/\.$/, ""), 140)} (${day(commit.at)}). ${lead(explanation(commit), 200)}`.trim()

const CHOICE =
  /^((switch|migrat|port)(e|e?d|e?s|ing)?\b.*\b(to|from)|(move|convert)\w* (away from|from \S+ to)|(drop|remove|end)(ped|d|s)?\b.*\bsupport|adopt(ed|s)?|standardi[sz]ed? on|stop(ped)? (using|supporting)|rewr[io]te .+ in \w+$|deprecated?)\b/i
const SWAP =
  /^(replac(e[ds]?|ing) .+ (with|by)|us(e[ds]?|ing) .+ (instead of|rather than|in place of)) |\bin favou?r of\b/i
const VERSION_ONLY = /\bto (version |the latest|latest|v?\d)|\bfrom (\S+ )?v?\d\S* to\b/i
const PROJECT_WIDE = /^[^/]+\.(json|toml|mod|gradle|xml|ya?ml)$|^(Makefile|Dockerfile|Gemfile|requirements\.txt)$/

const isBreaking = ({ body, subject }: Commit): boolean =>
  /^\w+(\(.*\))?!:/.test(subject) || /^BREAKING[ -]CHANGE/m.test(body)

/** Swapping one call for another in a file or two is an edit. With a reason, or across the project, it is a decision. */
const impliesDecision = (commit: Commit): boolean => {
  const said = gist(commit)
  if (isRoutine(commit) || VERSION_ONLY.test(said) || /^(docs?|readme|test|style)\b/i.test(commit.subject)) return false
  if (isBreaking(commit) || CHOICE.test(said)) return true
  return SWAP.test(said) && (isWide(commit) || explanation(commit) !== "")
}

const isWide = ({ files }: Commit): boolean => files.length >= 5 || files.some((file) => PROJECT_WIDE.test(file))

export const history = (commits: ReadonlyArray<Commit>): ReadonlyArray<Finding> => {
  const reverts = standingReverts(commits)
  const spent = new Set(reverts.flatMap(({ commit, target }) => [commit, target]))
  const live = commits.filter((commit) => !spent.has(commit))
  /** Age counts from the newest commit, so that a scan does not depend on when it runs. */
  const weigh = (commit: Commit, points: number): number => {
    const years = Math.min(Math.max(Math.floor(((commits[0]?.at ?? 0) - commit.at) / YEAR), 0), 4)
    return (points + (explanation(commit) === "" ? 0 : 20) - years * 5) / 100
  }
  const best = (findings: ReadonlyArray<Finding>, limit: number): ReadonlyArray<Finding> =>
    findings.toSorted((a, b) => (b.weight ?? 0) - (a.weight ?? 0)).slice(0, limit)

  const decisions = live.filter(impliesDecision).map((commit): Finding => ({
    ...about(commit),
    kind: "decision",
    summary: withReason(commit.subject, commit),
    intent: "architecture_decision",
    weight: weigh(commit, isWide(commit) || isBreaking(commit) ? 55 : 35)
  }))

  const lessons = reverts
    .filter(({ commit, subject }) => !/^revert/i.test(subject ?? "") && !commit.isByBot)
    .filter(({ commit, target }) => !isRoutine(target ?? commit) || explanation(commit) !== "")
    .map(({ commit, subject }): Finding => ({
      ...about(commit),
      kind: "learning",
      summary: withReason(subject === undefined ? commit.subject : `Tried and reverted: "${subject}"`, commit),
      weight: weigh(commit, subject === undefined ? 40 : 55)
    }))

  const meaningful = live.filter((commit) => !isRoutine(commit) && gist(commit).length >= 12)
  const changes = [
    ...meaningful.slice(0, MAX_COMMITS),
    ...meaningful.slice(MAX_COMMITS).filter(isFix).slice(0, MAX_OLDER_FIXES)
  ].map((commit): Finding => ({
    ...about(commit),
    kind: "commit",
    summary: shorten(commit.subject, 160),
    intent: isFix(commit) ? "bugfix" : undefined,
    weight: isFix(commit) ? 0.5 : 0.4
  }))

  const kept = best(decisions, MAX_DECISIONS)
  const told = new Set(kept.map(({ key }) => key))
  return [...kept, ...best(lessons, MAX_REVERTS), ...changes.filter(({ key }) => !told.has(key))]
}
