import { Context } from "effect"
import type { Call } from "../../domain/tracker/failure.ts"
import type {
  Check,
  Comment,
  GitHubRepo,
  Issue,
  NewPull,
  NewReview,
  Numbered,
  Pull,
  Review,
  Thread
} from "../../domain/tracker/github.ts"

/**
 * github.com or GitHub Enterprise, with the credentials as they are at each call. Lists hold every page, and reads use
 * ETags. A write that may have happened is never sent again.
 */
export class GitHub extends Context.Service<
  GitHub,
  {
    /** The host in the URLs of its pages and git remotes. Needs no token. */
    readonly host: Call<string>
    /** The token's own login, if it is a person's. */
    readonly viewer: Call<string | undefined>
    repository(repo: string): Call<GitHubRepo>

    issue(issue: Numbered): Call<Issue>
    /** The conversation of an issue or a pull request. */
    comments(issue: Numbered): Call<ReadonlyArray<Comment>>
    subIssues(issue: Numbered): Call<ReadonlyArray<Issue>>
    blockedBy(issue: Numbered): Call<ReadonlyArray<Issue>>
    /** The URLs of the pull requests, in any state, that say they close it. */
    closingPulls(issue: Numbered): Call<ReadonlyArray<string>>
    /** The open issues with this label, without pull requests. */
    labelled(repo: string, label: string): Call<ReadonlyArray<Issue>>
    comment(issue: Numbered, body: string): Call<Comment>

    pull(pull: Numbered): Call<Pull>
    /** The pull requests from `head`, in any state, newest first. */
    pullsFrom(repo: string, head: string): Call<ReadonlyArray<Pull>>
    /** Put together from its files where GitHub finds the diff too large. */
    diff(pull: Numbered): Call<string>
    /** Returns the open one from that head if there is one. Opens it ready for review where the repository has no drafts. */
    createPull(pull: NewPull): Call<Pull>

    reviews(pull: Numbered): Call<ReadonlyArray<Review>>
    createReview(pull: Numbered, review: NewReview): Call<Review>
    threads(pull: Numbered): Call<ReadonlyArray<Thread>>
    /** `comment` is the id of the thread's first comment. */
    reply(pull: Numbered, comment: number, body: string): Call<Comment>

    /** The latest of each check run and commit status. */
    checks(repo: string, sha: string): Call<ReadonlyArray<Check>>
    /** Absent if it has expired. */
    jobLog(repo: string, job: number): Call<string | undefined>
  }
>()("rick/GitHub") {}
