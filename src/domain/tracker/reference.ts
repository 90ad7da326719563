/** Reads what people paste to name a ticket, an issue, a pull request or a page. */
import type { Numbered } from "./github.ts"

export type Reference =
  /** `host` is set when it was a URL. */
  | { readonly kind: "ticket"; readonly key: string; readonly host?: string }
  /** An issue or a pull request: only GitHub knows which. */
  | ({ readonly kind: "github"; readonly host?: string } & Numbered)
  /** As `Confluence` takes it. */
  | { readonly kind: "page"; readonly page: string }

const KEY = /^[a-z]\w*-\d+$/i
const SHORT_FORM = /^([\w.-]+\/[\w.-]+) ?#(\d{1,15})$/
const GITHUB_PATH = /^\/([\w.-]+\/[\w.-]+)\/(?:issues|pulls?)\/(\d{1,15})(?:[/.]|$)/
const TICKET_PATH = /\/(?:browse|issues)\/([a-z]\w*-\d+)(?:\/|$)/i
const PAGE_PATH = /\/(pages|display|x)\//

const fromUrl = ({ host, href, pathname, searchParams }: URL): Reference | undefined => {
  const [, repo, number] = GITHUB_PATH.exec(pathname) ?? []
  if (repo !== undefined) return { kind: "github", repo, number: Number(number), host }
  const key = searchParams.get("selectedIssue") ?? TICKET_PATH.exec(pathname)?.[1]
  if (key !== undefined && KEY.test(key)) return { kind: "ticket", key: key.toUpperCase(), host }
  return PAGE_PATH.test(pathname) ? { kind: "page", page: href } : undefined
}

export const readReference = (typed: string | undefined = ""): Reference | undefined => {
  if (typed.length > 4000) return undefined
  const [, prefix = "", text = ""] =
    /^[\s<"'`]*(?:(gh|github|jira|confluence): *)?([^]*?)[\s>"'`.,]*$/i.exec(typed) ?? []
  if (prefix.toLowerCase() === "confluence") return /\s/.test(text) ? undefined : { kind: "page", page: text }
  if (KEY.test(text)) return { kind: "ticket", key: text.toUpperCase() }
  const [, repo, number] = SHORT_FORM.exec(text) ?? []
  if (repo !== undefined) return { kind: "github", repo, number: Number(number) }
  const url = /^(https?:\/\/|[\w-]+\.[\w.:-]+\/)\S+$/i.test(text)
    ? URL.parse(/^https?:\/\//i.test(text) ? text : `https://${text}`)
    : null
  return url ? fromUrl(url) : undefined
}

export const shortForm = ({ number, repo }: Numbered): string => `${repo}#${number}`

export const projectOf = (key: string): string => key.replace(/-\d+$/, "")

/** The first ticket key in a title or a branch's name. It may turn out to be no ticket, as `UTF-8` is not. */
export const keyIn = (text: string): string | undefined => /(?<![A-Za-z\d])[A-Z][A-Z\d_]+-\d+(?!\d)/.exec(text)?.[0]
