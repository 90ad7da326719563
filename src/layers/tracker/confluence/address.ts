/** Which page is meant by an id or by one of Confluence's many URLs. Nothing that was pasted is ever fetched. */
import { Option, Result } from "effect"
import type { Site } from "../atlassian.ts"

export interface Titled {
  readonly space: string
  readonly title: string
}

export type Address = { readonly id: string } | Titled

const ID = /^[1-9]\d{0,18}$/
const ID_IN_PATH = /^\/(?:spaces\/[^/]+\/)?pages\/(?:edit(?:-v2)?\/)?(\d+)(?:\/|$)/
const ID_PARAMETERS = ["pageId", "homepageId", "draftId"]
const SHORT_LINK = /^\/x\/([\w-]{1,11})\/?$/
const TITLE_IN_PATH = /^\/display\/([^/]+)\/([^/]+)\/?$/

const NOT_A_PAGE = "That names no Confluence page. Give the page's id, or copy its URL from the browser."

/** The id's bytes, lowest first, in base64 with an alphabet of its own and without the zeros at the end. */
const idOfShortLink = (code: string): string =>
  Buffer.from(code.replaceAll("-", "/").replaceAll("_", "+").padEnd(11, "A"), "base64").readBigUInt64LE().toString()

const unescaped = (segment: string): string => {
  const spaced = segment.replaceAll("+", " ")
  return Option.getOrElse(Option.liftThrowable(decodeURIComponent)(spaced), () => spaced)
}

const addressAt = (path: string, query: URLSearchParams): Address | undefined => {
  const code = SHORT_LINK.exec(path)?.[1] ?? /^[\w-]{1,11}$/.exec(query.get("urlIdentifier") ?? "")?.[0]
  const id = [
    ID_IN_PATH.exec(path)?.[1],
    code && idOfShortLink(code),
    ...ID_PARAMETERS.map((name) => query.get(name))
  ].find(Boolean)
  if (id) return ID.test(id) ? { id } : undefined
  const [space = query.get("spaceKey"), title = query.get("title")] =
    TITLE_IN_PATH.exec(path)?.slice(1).map(unescaped) ?? []
  return space && title ? { space, title } : undefined
}

export const readAddress = ({ edition, settings, web }: Site, typed: string): Result.Result<Address, string> => {
  if (typed.length > 4000) return Result.fail(NOT_A_PAGE)
  const text = typed.replace(/^[\s<"'`]*(confluence: *)?|[\s>"'`.,]+$/gi, "")
  if (ID.test(text)) return Result.succeed({ id: text })
  const ours = new URL(web)
  const url = URL.parse(/^(https?:\/)?\//i.test(text) ? text : `${ours.protocol}//${text}`, web)
  if (url === null || !text.includes("/")) return Result.fail(NOT_A_PAGE)
  const context = ours.pathname.replace(/\/$/, "")
  if (url.host !== ours.host || !url.pathname.startsWith(`${context}/`))
    return Result.fail(
      `That URL is on another site (${url.host}), and Rick is set up for ${web}. Correct it, or ${settings.url}.`
    )
  const path = edition === "cloud" ? url.pathname.replace(/^\/wiki(?=\/)/, "") : url.pathname.slice(context.length)
  const address = addressAt(path, url.searchParams)
  return address ? Result.succeed(address) : Result.fail(NOT_A_PAGE)
}
