/** What GitHub's REST API answers, and what each answer is to Rick. */
import { Schema } from "effect"
import type { Author, Check, Comment, GitHubRepo, Issue, Pull, Review } from "../../../domain/tracker/github.ts"

const Text = Schema.optionalKey(Schema.NullOr(Schema.String))

export const UserJson = Schema.Struct({ login: Schema.String })

/** GitHub shows a deleted account as "ghost". */
export const authorOf = (login: string | undefined, association: string | null | undefined): Author => ({
  login: login ?? "ghost",
  isInsider: ["OWNER", "MEMBER", "COLLABORATOR"].includes(association ?? "")
})

export const RepoJson = Schema.Struct({
  full_name: Schema.String,
  default_branch: Schema.String,
  clone_url: Schema.String,
  ssh_url: Schema.String,
  permissions: Schema.optionalKey(Schema.Struct({ push: Schema.Boolean }))
})

export const toRepo = (json: typeof RepoJson.Type): GitHubRepo => ({
  repo: json.full_name,
  defaultBranch: json.default_branch,
  canPush: json.permissions?.push ?? false,
  cloneUrl: json.clone_url,
  sshUrl: json.ssh_url
})

export const CommentJson = Schema.Struct({
  id: Schema.Finite,
  html_url: Schema.String,
  body: Text,
  user: Schema.NullOr(UserJson),
  author_association: Text
})

const written = (json: typeof CommentJson.Type): Omit<Comment, "id"> => ({
  url: json.html_url,
  body: json.body ?? "",
  author: authorOf(json.user?.login, json.author_association)
})

export const toComment = (json: typeof CommentJson.Type): Comment => ({ id: json.id, ...written(json) })

export const ReviewJson = Schema.Struct({ ...CommentJson.fields, state: Schema.String })

export const toReview = (json: typeof ReviewJson.Type): Review => ({ ...toComment(json), state: json.state })

const numbered = { ...CommentJson.fields, number: Schema.Finite, title: Schema.String, state: Schema.String }

export const IssueJson = Schema.Struct({
  ...numbered,
  repository_url: Schema.String,
  labels: Schema.Array(Schema.Union([Schema.String, Schema.Struct({ name: Text })])),
  pull_request: Schema.optionalKey(Schema.Unknown)
})

export const toIssue = (json: typeof IssueJson.Type): Issue => ({
  ...written(json),
  // A sub-issue, a blocker or a transferred issue may be in another repository than the one asked.
  repo: json.repository_url.split("/").slice(-2).join("/"),
  number: json.number,
  title: json.title,
  isOpen: json.state === "open",
  isPull: Boolean(json.pull_request),
  labels: json.labels.flatMap((label) => (typeof label === "string" ? label : (label.name ?? [])))
})

const Named = Schema.Struct({ full_name: Schema.String })

export const PullJson = Schema.Struct({
  ...numbered,
  merged_at: Text,
  draft: Schema.optionalKey(Schema.Boolean),
  maintainer_can_modify: Schema.Boolean,
  head: Schema.Struct({ ref: Schema.String, sha: Schema.String, repo: Schema.NullOr(Named) }),
  base: Schema.Struct({ ref: Schema.String, sha: Schema.String, repo: Named })
})

export const toPull = ({ base, head, ...json }: typeof PullJson.Type): Pull => ({
  ...written(json),
  repo: base.repo.full_name,
  number: json.number,
  title: json.title,
  state: json.merged_at ? "merged" : json.state === "open" ? "open" : "closed",
  isDraft: json.draft ?? false,
  head: { repo: head.repo?.full_name, ref: head.ref, sha: head.sha },
  base: { ref: base.ref, sha: base.sha },
  maintainerCanModify: json.maintainer_can_modify
})

export const FileJson = Schema.Struct({
  filename: Schema.String,
  previous_filename: Text,
  status: Schema.String,
  patch: Text
})

/** `/files` lists no more than this. */
const MOST_FILES = 3000

const fileDiff = ({ filename, patch, previous_filename, status }: typeof FileJson.Type): string => {
  const before = previous_filename ?? filename
  const lines = [
    `diff --git a/${before} b/${filename}`,
    ...(status === "renamed" ? [`rename from ${before}`, `rename to ${filename}`] : []),
    `--- ${status === "added" ? "/dev/null" : `a/${before}`}`,
    `+++ ${status === "removed" ? "/dev/null" : `b/${filename}`}`,
    patch ?? "[GitHub shows no lines for this file: it is binary, too large, or has none that changed.]"
  ]
  return `${lines.join("\n")}\n`
}

export const toDiff = (files: ReadonlyArray<typeof FileJson.Type>): string =>
  files.map(fileDiff).join("") +
  (files.length < MOST_FILES ? "" : `[GitHub lists only the first ${MOST_FILES} files. There may be more.]\n`)

const CheckRunJson = Schema.Struct({
  id: Schema.Finite,
  name: Schema.String,
  conclusion: Text,
  html_url: Text,
  output: Schema.Struct({ title: Text, summary: Text, text: Text }),
  app: Schema.NullOr(Schema.Struct({ slug: Text }))
})
type CheckRun = typeof CheckRunJson.Type

/** Two workflows may each have a job of one name, so a later run hides only one that was cancelled to make way for it. */
const isSuperseded = (run: CheckRun, all: ReadonlyArray<CheckRun>): boolean =>
  run.conclusion === "cancelled" &&
  all.some((other) => other.id > run.id && other.name === run.name && other.app?.slug === run.app?.slug)

const runToCheck = ({ app, conclusion, html_url, id, name, output }: CheckRun): Check => ({
  name,
  state: !conclusion ? "pending" : ["success", "neutral", "skipped"].includes(conclusion) ? "passed" : "failed",
  url: html_url ?? undefined,
  summary: [output.title, output.summary, output.text].filter(Boolean).join("\n\n"),
  // An Actions job and its check run have one id.
  job: app?.slug === "github-actions" ? id : undefined
})

const StatusJson = Schema.Struct({
  context: Schema.String,
  state: Schema.String,
  description: Text,
  target_url: Text
})

const statusToCheck = ({ context, description, state, target_url }: typeof StatusJson.Type): Check => ({
  name: context,
  state: state === "pending" ? "pending" : state === "success" ? "passed" : "failed",
  url: target_url ?? undefined,
  summary: description ?? "",
  job: undefined
})

export const CheckRunsJson = Schema.Struct({ check_runs: Schema.Array(CheckRunJson) })
export const StatusesJson = Schema.Struct({ statuses: Schema.Array(StatusJson) })

export const toChecks = (
  runs: ReadonlyArray<CheckRun>,
  statuses: ReadonlyArray<typeof StatusJson.Type>
): ReadonlyArray<Check> => [
  ...runs.filter((run) => !isSuperseded(run, runs)).map(runToCheck),
  ...statuses.map(statusToCheck)
]
