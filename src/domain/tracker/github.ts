/** GitHub's things as Rick sees them. A repository is always `owner/name`. */

/** An issue or a pull request. */
export interface Numbered {
  readonly repo: string
  readonly number: number
}

export interface Author {
  readonly login: string
  /** An owner, member or collaborator of the repository. */
  readonly isInsider: boolean
}

export interface GitHubRepo {
  /** As GitHub spells it now. */
  readonly repo: string
  readonly defaultBranch: string
  readonly canPush: boolean
  readonly cloneUrl: string
  readonly sshUrl: string
}

export interface Issue extends Numbered {
  readonly url: string
  readonly title: string
  readonly body: string
  readonly isOpen: boolean
  /** GitHub lists pull requests among the issues. */
  readonly isPull: boolean
  readonly labels: ReadonlyArray<string>
  readonly author: Author
}

export interface Pull extends Numbered {
  readonly url: string
  readonly title: string
  readonly body: string
  readonly state: "open" | "closed" | "merged"
  readonly isDraft: boolean
  readonly author: Author
  /** `repo` is absent once a fork has been deleted. */
  readonly head: { readonly repo: string | undefined; readonly ref: string; readonly sha: string }
  readonly base: { readonly ref: string; readonly sha: string }
  /** A fork's owner lets the repository's maintainers push to the branch. */
  readonly maintainerCanModify: boolean
}

export interface NewPull {
  readonly repo: string
  /** A branch, or `owner:branch` for one in a fork. */
  readonly head: string
  readonly base: string
  readonly title: string
  readonly body: string
  readonly draft: boolean
}

export interface Comment {
  readonly id: number
  readonly url: string
  readonly author: Author
  readonly body: string
}

export interface Thread {
  readonly id: string
  readonly path: string
  /** Absent when the line is gone, or the thread is about the whole file. */
  readonly line: number | undefined
  readonly isResolved: boolean
  readonly isOutdated: boolean
  readonly diffHunk: string
  /** Oldest first. */
  readonly comments: ReadonlyArray<Comment>
}

export interface Review extends Comment {
  readonly state: string
}

export interface NewReview {
  readonly commit: string
  readonly event: "COMMENT" | "APPROVE" | "REQUEST_CHANGES"
  readonly body: string
  /** Each `line` must be inside a hunk, on the new side, or GitHub refuses them all. */
  readonly comments: ReadonlyArray<{ readonly path: string; readonly line: number; readonly body: string }>
}

/** A check run or a commit status. */
export interface Check {
  readonly name: string
  readonly state: "pending" | "passed" | "failed"
  readonly url: string | undefined
  /** What the check itself reports. */
  readonly summary: string
  /** For a GitHub Actions job, which has a log. */
  readonly job: number | undefined
}
