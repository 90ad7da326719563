/** What a remote's URL says about where it is. */

export interface Remote {
  readonly name: string
  /** As written, and as `insteadOf` rewrites it. */
  readonly urls: ReadonlyArray<string>
}

const hostOf = (url: string): string => /^(?:[\w+]+:\/\/)?(?:[^@/]*@)?([^:/]+)[:/]/.exec(url)?.[1]?.toLowerCase() ?? ""

const repoOf = (url: string): string | undefined => /([\w.-]+\/[\w.-]+?)(?:\.git)?\/*$/.exec(url)?.[1]

export const isRemoteOf = ({ urls }: Remote, repo: string): boolean =>
  urls.some((url) => repoOf(url)?.toLowerCase() === repo.toLowerCase())

/** `owner/name`, if the remote is on `host`, or on an SSH alias of it such as `github.com-work`. */
export const repoOn = (host: string, { urls }: Remote): string | undefined => {
  const name = host.replace(/:\d+$/, "")
  const isAlias = (other: string): boolean =>
    other === `ssh.${name}` || other.startsWith(`${name}-`) || (!other.includes(".") && other.includes("github"))
  return repoOf(urls.find((url) => hostOf(url) === name || isAlias(hostOf(url))) ?? "")
}

export const usesHttp = ({ urls: [url = ""] }: Remote): boolean => /^https?:/.test(url)
