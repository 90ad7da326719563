// One repository of the fake GitHub: a real bare repository, and the issues, pull requests and checks around it.
// What the methods return is the fake's own state, so a test reads it back, or changes it, in place.
import { execFileSync } from "node:child_process"
import { rmSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { git, scratch, writeFiles } from "../scratch.ts"

const IDENTITY = ["-c", "user.name=GitHub", "-c", "user.email=github@example.invalid"]
const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`

const newPull = (repo, issue, { head, from = repo, base = repo.defaultBranch, ...options }) => {
  const ref = `refs/pull/${issue.number}/head`
  const { draft = false, maintainerCanModify = from !== repo } = options
  const pull = Object.assign(issue, {
    isPull: true,
    url: `${repo.url}/pull/${issue.number}`,
    head,
    /** The repository that holds `head`. */
    from,
    base,
    draft,
    maintainerCanModify,
    merged: false,
    reviews: [],
    threads: [],
    sha: () => repo.sha(ref),
    baseSha: () => pull.baseAtClose ?? repo.sha(pull.base),
    diff: (...flags) => `${git(repo.dir, "diff", ...flags, `${pull.baseSha()}...${ref}`)}\n`,
    /** The git arguments that bring `refs/pull/N/head` up to date. */
    follow: [`--git-dir=${repo.dir}`, "fetch", "--quiet", from.dir, `+refs/heads/${head}:${ref}`],

    review: ({ state = "COMMENTED", commit = pull.sha(), comments = [], ...note } = {}) => {
      const review = { ...repo.site.note(pull, "pullrequestreview-", note), state, commit }
      review.comments = comments.map(({ path, line, body }) => ({ path, line, body }))
      for (const comment of review.comments) pull.thread({ ...comment, author: review.author })
      pull.reviews.push(review)
      return review
    },
    /** `line` is null for a thread whose line is gone. */
    thread: ({ path, line = 1, isResolved = false, isOutdated = false, diffHunk = "@@ -1 +1 @@", ...note }) => {
      const thread = { id: `PRRT_${repo.site.nextId()}`, path, line, isResolved, isOutdated, diffHunk, comments: [] }
      thread.reply = (body, by) => {
        thread.comments.push(repo.site.note(pull, "discussion_r", { ...by, body }))
        return thread.comments.at(-1)
      }
      thread.reply(note.body, note)
      pull.threads.push(thread)
      return thread
    },
    close: () => {
      Object.assign(pull, { state: "closed", baseAtClose: pull.baseSha() })
      from.writeHooks()
    },
    merge: ({ squash = false } = {}) => {
      const tree = git(repo.dir, "merge-tree", "--write-tree", pull.base, ref)
      const parents = ["-p", pull.base, ...(squash ? [] : ["-p", ref])]
      const merged = git(
        repo.dir,
        ...IDENTITY,
        "commit-tree",
        tree,
        ...parents,
        "-m",
        `${pull.title} (#${pull.number})`
      )
      pull.close()
      pull.merged = true
      git(repo.dir, "update-ref", `refs/heads/${pull.base}`, merged)
      return merged
    }
  })
  git(repo.dir, ...pull.follow)
  return pull
}

/** `canPush` is the token's permission, which `git push` obeys too. Without `drafts`, a draft pull request is refused. */
export const newRepo = (site, name, options = {}) => {
  const { defaultBranch = "trunk", canPush = true, drafts = true, parent, files } = options
  const dir = join(site.root, `${name}.git`)
  const openPulls = () =>
    site.repos.flatMap(({ pulls }) => pulls).filter((pull) => pull.from === repo && pull.state === "open")

  const newIssue = ({ title = "Untitled", labels = [], state = "open", parent, blockedBy = [], ...note }) => {
    const number = repo.issues.length + repo.pulls.length + 1
    const url = `${repo.url}/issues/${number}`
    const issue = { ...site.note({ url }, "", note), url, repo, number, title, labels, state, blockedBy }
    parent?.subIssues.push(issue)
    return Object.assign(issue, {
      subIssues: [],
      comments: [],
      /** `by` is `{ author, association }`. */
      comment: (body, by) => {
        issue.comments.push(site.note(issue, "issuecomment-", { ...by, body }))
        return issue.comments.at(-1)
      },
      close: () => void (issue.state = "closed")
    })
  }

  const repo = {
    site,
    id: site.nextId(),
    name,
    formerNames: [],
    url: `https://github.com/${name}`,
    dir,
    defaultBranch,
    canPush,
    drafts,
    parent,
    issues: [],
    pulls: [],
    checks: [],
    statuses: [],

    owner: () => repo.name.split("/")[0],
    /** Undefined if there is no such branch or commit. */
    sha: (ref) => git(dir, "rev-list", "--max-count=1", "--ignore-missing", ref, "--") || undefined,
    branches: () => git(dir, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n"),
    read: (ref, path) => git(dir, "show", `${ref}:${path}`),

    /** Someone else pushes `changes` to `branch`, which starts at `from` if it is new. A null deletes the file. */
    commit: (branch, changes, { message = `Change ${branch}`, from = defaultBranch } = {}) => {
      const tip = repo.sha(`refs/heads/${branch}`) ?? repo.sha(from)
      const edits = Object.entries(changes).map(([path, text]) =>
        text === null ? `D ${path}\n` : `M ${text.startsWith("#!") ? 100755 : 100644} inline ${path}\n${data(text)}`
      )
      const committer = `committer Test <test@example.invalid> ${Math.floor(Date.now() / 1000)} +0000`
      const start = `commit refs/heads/${branch}\n${committer}\n${data(message)}${tip ? `from ${tip}\n` : ""}`
      execFileSync("git", ["fast-import", "--quiet"], {
        cwd: dir,
        env: { PATH: process.env.PATH },
        input: start + edits.join("")
      })
      for (const pull of openPulls()) if (pull.head === branch) git(dir, ...pull.follow)
      return repo.sha(`refs/heads/${branch}`)
    },

    /** A user's checkout. Its origin is on github.com, and its own config turns every such URL into a local one. */
    clone: (directory = join(scratch(), repo.name.split("/")[1])) => {
      const config = [
        ...["https://github.com/", "git@github.com:", "ssh://git@github.com/"].map(
          (start) => `url.${site.root}/.insteadOf=${start}`
        ),
        "user.name=Test",
        "user.email=test@example.invalid"
      ]
      git(site.root, "clone", ...config.map((line) => `--config=${line}`), dir, directory)
      git(directory, "config", "remote.origin.url", `${repo.url}.git`)
      return directory
    },

    /** Only the token's own fork can be pushed to, apart from the branches of pull requests that allow it. */
    fork: (owner, more) =>
      newRepo(site, `${owner}/${repo.name.split("/")[1]}`, {
        defaultBranch,
        canPush: owner === site.viewer,
        parent: repo,
        ...more
      }),
    /** Within the same owner. The old name redirects. */
    rename: (to) => {
      repo.formerNames.push(repo.name)
      Object.assign(repo, { name: to, url: `https://github.com/${to}` })
      symlinkSync(dir, join(site.root, `${to}.git`))
    },
    delete: () => {
      repo.isDeleted = true
      rmSync(dir, { recursive: true })
    },

    /** `{ title, body, labels, author, association, state, parent, blockedBy }`, the last two being other issues. */
    issue: (issue = {}) => {
      repo.issues.push(newIssue(issue))
      return repo.issues.at(-1)
    },
    /** As for an issue, and `{ head, from, base, draft, maintainerCanModify }`, where `from` is a fork. */
    pull: (pull) => {
      const opened = newPull(repo, newIssue(pull), pull)
      repo.pulls.push(opened)
      opened.from.writeHooks()
      return opened
    },
    /** A check run, which is still running if `conclusion` is null. An Actions job without a `log` has an expired one. */
    check: (sha, { name = "test", conclusion = "success", app = "github-actions", suite = 1, ...more } = {}) => {
      repo.checks.push({ id: site.nextId(), sha, name, conclusion, app, suite, ...more })
      return repo.checks.at(-1)
    },
    status: (sha, { name = "build", state = "success", ...more } = {}) => {
      repo.statuses.push({ id: site.nextId(), sha, name, state, ...more })
      return repo.statuses.at(-1)
    },

    setCanPush: (allowed) => {
      repo.canPush = allowed
      for (const other of site.repos) if (!other.isDeleted) other.writeHooks()
    },
    /** Makes a real `git push` obey permissions and move `refs/pull/N/head`. */
    writeHooks: () => {
      if (repo.isDeleted) return
      const allowed = openPulls().filter((pull) => pull.maintainerCanModify && pull.repo.canPush)
      const cases = allowed.map(({ head }) => `'refs/heads/${head}') ;;`).join(" ")
      const refuse = `echo "Permission to ${repo.name}.git denied to ${site.viewer}." >&2; exit 1`
      const follows = openPulls().map(({ follow }) => `git '${follow.join("' '")}' 2>/dev/null\n`)
      writeFiles(dir, {
        "hooks/update": `#!/bin/sh\n${repo.canPush ? "" : `case "$1" in ${cases} *) ${refuse} ;; esac\n`}`,
        "hooks/post-receive": `#!/bin/sh\nunset GIT_DIR\n${follows.join("")}exit 0\n`
      })
    }
  }

  if (parent) git(site.root, "clone", "--bare", "--template=", parent.dir, dir)
  else git(site.root, "init", "--bare", "--template=", `--initial-branch=${defaultBranch}`, dir)
  git(dir, "config", "core.hooksPath", join(dir, "hooks"))
  git(dir, "config", "receive.hideRefs", "refs/pull")
  site.repos.push(repo)
  if (!parent) repo.commit(defaultBranch, files ?? { "README.md": `# ${name}\n` }, { message: "Start" })
  repo.writeHooks()
  return repo
}
