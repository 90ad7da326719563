/** Which Jira or Confluence site Rick talks to, and as whom. */
import { Effect, Schema } from "effect"
import type { Variables } from "../../domain/settings/variables.ts"
import { unquoted } from "../../domain/text.ts"
import { TrackerFailed } from "../../domain/tracker/failure.ts"
import { Settings } from "../../services/system/Settings.ts"
import { type Answer, type Api, decode, type Http } from "./http.ts"

export type Product = "jira" | "confluence"

/** On Cloud, neither `url` nor `web` ends in `/wiki`. On Data Center both keep the context path. */
export interface Site extends Api {
  readonly edition: "cloud" | "dc"
  /** The base of the pages that people open. It differs from `url` only for a scoped token. */
  readonly web: string
}

const PRODUCTS = {
  jira: { title: "Jira", prefix: "JIRA", me: { cloud: "/rest/api/3/myself", dc: "/rest/api/2/myself" } },
  confluence: {
    title: "Confluence",
    prefix: "CONFLUENCE",
    me: { cloud: "/wiki/rest/api/user/current", dc: "/rest/api/user/current" }
  }
} as const

const GATEWAY = "https://api.atlassian.com"
const isHosted = (url: URL): boolean => url.hostname.endsWith(".atlassian.net")

/** Where a page's own path starts, after any context path. */
const PAGE =
  /\/(browse|secure|projects|issues|plugins|rest|servicedesk|display|spaces|pages|x|[^/]*\.(jspa?|action))(\/.*)?$/

const parse = (pasted: string): URL | undefined => {
  const url = URL.parse(pasted.includes("://") ? pasted : `https://${pasted}`)
  if (url === null || !/^https?:$/.test(url.protocol)) return undefined
  if (isHosted(url)) url.protocol = "https:"
  return url
}

/** A Cloud site has no context path. */
const baseOf = (url: URL, edition: Site["edition"]): string =>
  edition === "cloud" ? url.origin : url.origin + url.pathname.replace(PAGE, "").replace(/\/+$/, "")

/** The site as the variables give it, before anything is asked of it. */
export const siteIn = (variables: Variables, product: Product): Effect.Effect<Site, TrackerFailed> => {
  const { prefix, title } = PRODUCTS[product]
  const read = (name: string): string | undefined => unquoted(variables[name])
  const refuse = (message: string): Effect.Effect<never, TrackerFailed> =>
    Effect.fail(new TrackerFailed({ kind: "auth", message }))
  const unset = (name: string, what: string): Effect.Effect<never, TrackerFailed> =>
    refuse(`${name} is not set. Export it or add it to Rick's \`env\` file, with ${what}.`)

  // One Cloud site serves both products, so Jira's values serve Confluence, but on that site alone.
  const jira = parse(read("JIRA_URL") ?? "")
  const own = read(`${prefix}_URL`)
  const shares =
    jira !== undefined &&
    (read("JIRA_EMAIL") !== undefined || isHosted(jira)) &&
    (own === undefined || parse(own)?.origin === jira.origin)
  const nameOf = (part: string): string =>
    shares && read(`${prefix}_${part}`) === undefined ? `JIRA_${part}` : `${prefix}_${part}`
  const names = { url: nameOf("URL"), email: nameOf("EMAIL"), token: nameOf("TOKEN") }
  const [pasted, email, token] = [read(names.url), read(names.email), read(names.token)]

  if (pasted === undefined) return unset(names.url, `the address of your ${title} site`)
  const url = parse(pasted)
  if (url === undefined) return refuse(`${names.url} is not a URL. Set it to the address of your ${title} site.`)
  if (token === undefined) return unset(names.token, "an API token (Cloud) or a personal access token (Data Center)")
  if (/[^!-~]/.test(token)) return refuse(`${names.token} holds a space or an odd character. Copy the token again.`)
  if (email === undefined && isHosted(url)) return unset(names.email, "the email address of the token's account")

  const edition = email === undefined ? "dc" : "cloud"
  const credential = email === undefined ? token : Buffer.from(`${email}:${token}`).toString("base64")
  return Effect.succeed({
    title,
    edition,
    url: baseOf(url, edition),
    web: baseOf(url, edition),
    headers: { authorization: `${edition === "cloud" ? "Basic" : "Bearer"} ${credential}` },
    secrets: [credential, token],
    settings: { url: names.url, token: edition === "cloud" ? `${names.email} and ${names.token}` : names.token }
  })
}

const Tenant = Schema.Struct({ cloudId: Schema.String })

/** Confluence answers a stranger with a 200 where it is open to the public. */
const isKnown = ({ body, status }: Answer<string>): boolean => status === 200 && !/"type"\s*:\s*"anonymous"/.test(body)

/**
 * Gives the effect that finds the site, from the variables as they are each time it runs. A scoped Cloud token is refused
 * by the site itself and works only through Atlassian's gateway, and nothing in a token tells which kind it is, so both are tried once.
 */
export const makeSite = Effect.fnUntraced(function* (
  product: Product,
  http: Http
): Effect.fn.Return<Effect.Effect<Site, TrackerFailed>, never, Settings> {
  const settings = yield* Settings
  let last: { readonly given: string; readonly site: Site } | undefined

  const accepts = (site: Site): Effect.Effect<boolean, TrackerFailed> =>
    Effect.map(http.text(site, { path: PRODUCTS[product].me.cloud, tolerate: [401, 403, 404] }), isKnown)

  const route = Effect.fnUntraced(function* (site: Site): Effect.fn.Return<Site, TrackerFailed> {
    if (yield* accepts(site)) return site
    const tenant = yield* http.text({ ...site, headers: {} }, { path: "/_edge/tenant_info", about: "the site's id" })
    const { cloudId } = (yield* decode(site, tenant, Tenant)).body
    return { ...site, url: `${GATEWAY}/ex/${product}/${encodeURIComponent(cloudId)}` }
  })

  return Effect.gen(function* () {
    const variables = yield* Effect.mapError(
      settings.variables,
      ({ message }) => new TrackerFailed({ kind: "auth", message })
    )
    const site = yield* siteIn(variables, product)
    if (!isHosted(new URL(site.url))) return site
    const given = JSON.stringify(site)
    if (last?.given !== given) last = { given, site: yield* route(site) }
    return last.site
  })
})

/** Fails unless the site knows who is asking. It may serve a bad token as a stranger, to whom everything is missing. */
export const proveToken = Effect.fnUntraced(function* (
  product: Product,
  http: Http,
  site: Site
): Effect.fn.Return<void, TrackerFailed> {
  const answer = yield* http.text(site, { path: PRODUCTS[product].me[site.edition], tolerate: [401, 403, 404] })
  if (isKnown(answer) && answer.body.trimStart().startsWith("{")) return
  const { settings, title, web } = site
  const email = `${PRODUCTS[product].prefix}_EMAIL`
  const message =
    answer.status === 404 || isKnown(answer)
      ? `There is no ${title} ${site.edition === "cloud" ? "Cloud" : "Data Center"} API at ${web}. Check ${settings.url}, and set ${email} only for Cloud.`
      : `${title} at ${web} does not accept the token, which may be wrong or expired. Check ${settings.token}.`
  return yield* new TrackerFailed({ kind: "auth", message })
})
