// The fake GitHub's state as the REST API spells it, with every field that the description requires.
const TIME = "2026-01-01T00:00:00Z"
const times = { created_at: TIME, updated_at: TIME }
const each = (names, value) => Object.fromEntries(names.split(/\s+/).map((name) => [name, value]))
/** Links that nothing follows lead nowhere. */
const NOWHERE = "https://github.invalid/"
const urls = (names) => each(names.replaceAll(/\S+/g, "$&_url"), NOWHERE)
const links = (names) => ({ _links: each(names, { href: NOWHERE }) })
const node = (id) => ({ id, node_id: `N_${id}`, url: NOWHERE })

/** A deleted account has no login. */
export const user = (login) =>
  login && {
    ...node(1),
    ...urls("avatar events followers following gists html organizations received_events repos starred subscriptions"),
    login,
    gravatar_id: null,
    site_admin: false,
    type: login.endsWith("[bot]") ? "Bot" : "User"
  }

export const profile = (login) => ({
  ...user(login),
  ...times,
  ...each("bio blog company email hireable location name", null),
  ...each("followers following public_gists public_repos", 0),
  user_view_type: "public"
})

export const repository = (repo) => ({
  ...node(repo.id),
  ...times,
  ...urls(`archive assignees blobs branches collaborators comments commits compare contents contributors deployments
    downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels languages merges
    milestones notifications pulls releases stargazers statuses subscribers subscription tags teams trees git svn`),
  ...each("description homepage language mirror_url license", null),
  ...each("private archived disabled has_downloads has_projects has_wiki has_pages has_discussions", false),
  ...each("forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count", 0),
  ...each("network_count subscribers_count", 0),
  name: repo.name.split("/")[1],
  full_name: repo.name,
  owner: user(repo.owner()),
  fork: repo.parent !== undefined,
  has_issues: true,
  html_url: repo.url,
  clone_url: `${repo.url}.git`,
  ssh_url: `git@github.com:${repo.name}.git`,
  default_branch: repo.defaultBranch,
  pushed_at: TIME,
  permissions: { admin: false, pull: true, push: repo.canPush }
})

const written = (note) => ({
  ...node(note.id),
  ...times,
  html_url: note.url,
  user: user(note.author),
  author_association: note.association,
  body: note.body
})

export const comment = (note) => ({ ...written(note), ...urls("issue") })

const numbered = (item) => ({
  ...written(item),
  ...each("assignee milestone", null),
  number: item.number,
  title: item.title,
  body: item.body || null,
  state: item.state,
  closed_at: item.state === "open" ? null : TIME,
  locked: false,
  comments: item.comments.length,
  labels: item.labels.map((name) => ({
    ...node(1),
    ...each("archived_at archived_by", null),
    name,
    description: "",
    color: "ededed",
    default: false
  }))
})

export const issue = (item) => ({
  ...numbered(item),
  ...urls("comments events labels"),
  repository_url: `${item.repo.site.api}/repos/${item.repo.name}`,
  ...(item.isPull && { pull_request: { ...urls("diff patch"), url: NOWHERE, html_url: item.url } })
})

const side = (repo, ref, sha) => ({
  label: `${repo.owner()}:${ref}`,
  ref,
  sha,
  user: user(repo.owner()),
  repo: repo.isDeleted ? null : repository(repo)
})

/** Lists leave out `merged` and `maintainer_can_modify`. */
export const listedPull = (item) => ({
  ...numbered(item),
  ...urls("comments commits diff issue patch review_comment review_comments statuses"),
  ...links("comments commits statuses html issue review_comments review_comment self"),
  ...each("merge_commit_sha auto_merge", null),
  draft: item.draft,
  merged_at: item.merged ? TIME : null,
  head: side(item.from, item.head, item.sha()),
  base: side(item.repo, item.base, item.baseSha())
})

export const pull = (item) => ({
  ...listedPull(item),
  ...each("additions changed_files commits deletions review_comments", 0),
  ...each("mergeable merged_by", null),
  mergeable_state: "unknown",
  merged: item.merged,
  maintainer_can_modify: item.maintainerCanModify
})

export const file = (change) => ({
  ...urls("blob contents raw"),
  ...each("additions changes deletions", 0),
  sha: null,
  ...change
})

export const review = (item) => ({
  ...written(item),
  ...urls("pull_request"),
  ...links("html pull_request"),
  state: item.state,
  commit_id: item.commit
})

export const threadComment = (note, thread, sha) => ({
  ...written(note),
  ...urls("pull_request"),
  ...links("self html pull_request"),
  ...each("commit_id original_commit_id", sha),
  pull_request_review_id: null,
  diff_hunk: thread.diffHunk,
  path: thread.path
})

export const checkRun = (repo, check) => ({
  ...node(check.id),
  ...each("html_url details_url", `${repo.url}/runs/${check.id}`),
  ...each("started_at completed_at external_id", null),
  name: check.name,
  head_sha: check.sha,
  status: check.conclusion === null ? "in_progress" : "completed",
  conclusion: check.conclusion,
  check_suite: { id: check.suite },
  output: {
    ...urls("annotations"),
    title: check.title ?? null,
    summary: check.summary ?? null,
    text: check.text ?? null,
    annotations_count: 0
  },
  app: {
    ...node(1),
    ...times,
    ...urls("external html"),
    ...each("slug name", check.app),
    owner: user("github"),
    description: null,
    permissions: {},
    events: []
  },
  pull_requests: []
})

export const combinedStatus = (repo, sha, all) => ({
  ...urls("commit"),
  url: NOWHERE,
  sha,
  // With no statuses at all, too, GitHub says "pending".
  state: all.some(({ state }) => state === "failure" || state === "error")
    ? "failure"
    : all.length > 0 && all.every(({ state }) => state === "success")
      ? "success"
      : "pending",
  total_count: all.length,
  repository: repository(repo)
})

export const status = (item) => ({
  ...node(item.id),
  ...times,
  context: item.name,
  state: item.state,
  description: item.summary ?? null,
  target_url: item.url ?? null,
  avatar_url: null
})
