/** A commit, and what its message says that it is. */
import { flatten } from "./prose.ts"

export interface Commit {
  readonly hash: string
  readonly at: number
  readonly subject: string
  /** Without trailers. */
  readonly body: string
  /** Empty for old commits, of which only the message is read. */
  readonly files: ReadonlyArray<string>
  readonly isByBot: boolean
  readonly isSignedOff: boolean
}

/** For `git log -z`. Neither a message nor a path can hold a NUL, and no path starts with a slash. */
export const LOG_FORMAT = "%x00/%H%x00%ct%x00%an%x00%s%x00%b"

const TRAILER = /^([\w-]+-(by|id|on|to)|Rick-\w+|git-svn-id|Refs|Cc): .*$|^\(cherry picked from .*$/gim

export const parseLog = (log: string): ReadonlyArray<Commit> =>
  log
    .split(/\0\/(?=[0-9a-f]{40,64}\0)/)
    .slice(1)
    .map((entry) => {
      const [hash = "", seconds, author = "", subject = "", body = "", ...files] = entry.split("\0")
      return {
        hash,
        at: Number(seconds) * 1000,
        subject,
        body: body.replace(TRAILER, "").trim(),
        files: files.map((file) => file.replace(/^\n/, "")).filter((file) => file !== ""),
        isByBot: /\[bot\]$|^(dependabot|renovate|greenkeeper)/i.test(author),
        isSignedOff: /^Signed-off-by: /m.test(body)
      }
    })

export const CONVENTIONAL = /^(feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(?:\(([^)]+)\))?!?: /

/** The subject without its type, area or ticket. */
export const gist = ({ subject }: Commit): string =>
  subject.replace(/^(\[[^\]]*\]:? *|[A-Z]+-\d+:? +|[\w./*, -]{1,30}(\([^)]*\))?!?: +)+/, "")

/** Version bumps, releases, typos and the like. */
export const isRoutine = (commit: Commit): boolean =>
  commit.isByBot ||
  /^(fixup|squash)!|^\w+\((deps|deps-dev|release)\)|\b(typos?|spelling|whitespace|changelog|gofmt)\b/i.test(
    commit.subject
  ) ||
  /^(bump|wip\b|merge\b|version packages|(prepare |release |version )+v?\d|v?\d+\.\d\S*$|(update|upgrade)d? .*(\bv?\d+\.\d+|\bdep(s|endenc)|readme)|(fix(ed)? )?(lint|format)(ting|ing)?$)/i.test(
    gist(commit)
  )

export const isFix = (commit: Commit): boolean =>
  !isRoutine(commit) &&
  !/^(docs?|style|ci|test|chore|revert)\b/i.test(commit.subject) &&
  /\b((bug|hot)?fix(e[sd]|ing)?|bug|regression|crash)\b/i.test(commit.subject)

/** A sweep over many files says nothing about any one of them. */
export const isBulk = ({ files }: Commit): boolean => files.length > 20

/** The body's prose, without what git or a forge put there. */
export const explanation = ({ body }: Commit): string =>
  flatten(
    body
      .replace(/This reverts commit \w+(, reversing\s+changes made to \w+)?[.,]?|^Reverts \S+#\d+/g, "")
      .replace(/^((fix(es)?|close[sd]?|resolves?|see):? \S*\d\.?|#+ .*)$/gim, "")
      .replace(/^(@[\w-]+|\/?cc\b|ptal\b).*$/gim, "")
      .replace(/^BREAKING[ -]CHANGE: /m, "")
  )

export const day = (at: number): string => new Date(at).toISOString().slice(0, 10)
