/** What a remote's URL says about where it is. */
import { Result } from "effect"
import { Refused } from "../errors.ts"
import type { Numbered } from "../tracker/github.ts"

export interface Remote {
  readonly name: string
  /** As written, and as `insteadOf` rewrites it. */
  readonly urls: ReadonlyArray<string>
}

const hostOf = (url: string): string => /^(?:[\w+]+:\/\/)?(?:[^@/]*@)?([^:/]+)[:/]/.exec(url)?.[1]?.toLowerCase() ?? ""

const repoOf = (url: string): string | undefined => /(?<![\w.-])([\w.-]+\/[\w.-]+?)(?:\.git)?\/*$/.exec(url)?.[1]

export const isRemoteOf = ({ urls }: Remote, repo: string): boolean =>
  urls.some((url) => repoOf(url)?.toLowerCase() === repo.toLowerCase())

/** `owner/name`, if the remote is on `host`, or on an SSH alias of it such as `github.com-work`. */
export const repoOn = (host: string, { urls }: Remote): string | undefined => {
  const name = host.replace(/:\d+$/, "")
  const isAlias = (other: string): boolean =>
    other === `ssh.${name}` || other.startsWith(`${name}-`) || (!other.includes(".") && other.includes("github"))
  return repoOf(urls.find((url) => hostOf(url) === name || isAlias(hostOf(url))) ?? "")
}

/** Where the project's own branches are: a fork calls that `upstream`. */
export const mainFirst = (remotes: ReadonlyArray<Remote>): ReadonlyArray<Remote> =>
  remotes.toSorted((a, b) => Number(b.name === "upstream") - Number(a.name === "upstream"))

/** The pull request that a bare number means in a checkout with these remotes. */
export const pullAmong = (
  remotes: ReadonlyArray<Remote>,
  host: string,
  number: number
): Result.Result<Numbered, Refused> => {
  const repo = mainFirst(remotes)
    .map((remote) => repoOn(host, remote))
    .find(Boolean)
  return repo === undefined
    ? Result.fail(
        new Refused({
          message: `The repository has no remote on ${host}. Name the pull request as owner/repo#${number}.`
        })
      )
    : Result.succeed({ repo, number })
}

export const usesHttp = ({ urls: [url = ""] }: Remote): boolean => /^https?:/.test(url)
