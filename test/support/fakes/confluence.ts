// A Confluence site, Cloud or Data Center, that keeps pages and their versions.
import { fakeServer } from "./server.ts"

const TOKEN = "confluence-test-token"
const EMAIL = "maintainer@example.invalid"
const SPECS = {
  cloud: [{ file: "confluence-cloud-v2.json", prefix: "/wiki/api/v2" }, { file: "confluence-cloud-v1-search.json" }],
  dc: [{ file: "confluence-dc-10.0.json", prefix: "/confluence" }]
}

const refuse = (status, message) => ({ status, body: { statusCode: status, message } })

/**
 * Besides what `fakeServer` gives:
 *
 * - `variables`: the environment that points Rick at it.
 * - `addPage({ title?, storage?, space?, id?, status?, editable?, isPublic? })` gives the page, which stays up to date:
 *   `{ id, url, storage, version, … }`. `page.save(storage)` is someone else's edit.
 *
 * A bad token is served as a stranger. Without `listsOperations`, the site does not say what an account may do.
 */
export const fakeConfluence = async ({ edition = "cloud", listsOperations = true } = {}) => {
  const isCloud = edition === "cloud"
  const root = isCloud ? "/wiki" : "/confluence"
  const content = isCloud ? "/wiki/api/v2/pages" : "/confluence/rest/api/content"
  const credential = isCloud ? `Basic ${btoa(`${EMAIL}:${TOKEN}`)}` : `Bearer ${TOKEN}`
  const pages = []

  const isKnown = ({ headers }) => headers.authorization === credential
  const mayEdit = (request, page) => isKnown(request) && page.editable
  const visible = (request) => pages.filter((page) => isKnown(request) || page.isPublic)
  const spaceId = (key) => String(pages.findIndex(({ space }) => space === key) + 500)
  const webui = ({ id, space, title }) => {
    const slug = encodeURIComponent(title).replaceAll("%20", "+")
    return isCloud ? `/spaces/${space}/pages/${id}/${slug}` : `/display/${space}/${slug}`
  }

  const shown = (request, page, number = page.version) => {
    const { query } = request
    const expanded = query.expand?.split(",") ?? []
    const { message, storage } = page.versions[number - 1]
    const operations = ["read", ...(mayEdit(request, page) ? ["update"] : [])].map((operation) => ({
      operation,
      targetType: "page"
    }))
    return {
      id: page.id,
      status: number === page.version ? page.status : "historical",
      title: page.title,
      ...(isCloud ? { spaceId: spaceId(page.space) } : { type: "page" }),
      ...((isCloud || expanded.includes("version")) && { version: { number, message } }),
      ...((isCloud ? query["body-format"] === "storage" : expanded.includes("body.storage")) && {
        body: { storage: { representation: "storage", value: storage } }
      }),
      ...(listsOperations &&
        isCloud &&
        query["include-operations"] === "true" && { operations: { results: operations } }),
      ...(listsOperations && !isCloud && expanded.includes("operations") && { operations }),
      _links: { webui: webui(page) }
    }
  }

  const onPage = (handle) => (request) => {
    const page = visible(request).find(({ id }) => id === request.params.id)
    return page ? handle(request, page) : refuse(404, "No content found with that id")
  }

  const server = await fakeServer({
    specs: SPECS[edition],
    routes: {
      [`GET ${root}/rest/api/user/current`]: (request) => ({
        body: { type: isKnown(request) ? "known" : "anonymous", displayName: "Maintainer" },
        // The descriptions want a whole profile, of which Rick reads nothing.
        unchecked: true
      }),
      ...(isCloud && {
        "GET /wiki/api/v2/spaces": (request) => {
          const key = request.query.keys
          return {
            body: { results: visible(request).some(({ space }) => space === key) ? [{ id: spaceId(key), key }] : [] }
          }
        }
      }),
      [`GET ${content}`]: (request) => {
        const { query } = request
        const isIn = (space) => (isCloud ? spaceId(space) === query["space-id"] : space === query.spaceKey)
        const found = visible(request).filter(
          ({ space, status, title }) => isIn(space) && title === query.title && status === "current"
        )
        return { body: { results: found.map((page) => shown(request, page)) } }
      },
      [`GET ${content}/{id}`]: onPage((request, page) => {
        // The validator takes a parameter for a list only when it is repeated.
        request.search = request.search.replace(/status=\w+/, "$&&$&")
        const number = Number(request.query.version ?? page.version)
        const isServed = isCloud || number === page.version || request.query.status === "historical"
        return isServed && page.versions[number - 1]
          ? { body: shown(request, page, number) }
          : refuse(404, "No such version")
      }),
      [`PUT ${content}/{id}`]: onPage((request, page) => {
        const { body, status, title, version } = request.body
        if (!mayEdit(request, page)) return refuse(403, "Not permitted to update this page")
        if (version.number !== page.version + 1)
          return refuse(409, `Version must be incremented on update. Current version is: ${page.version}`)
        Object.assign(page, { status, title }).save(isCloud ? body.value : body.storage.value, version.message)
        return { body: shown(request, page) }
      })
    }
  })

  const addPage = ({ storage = "<p>A specification.</p>", ...given } = {}) => {
    const page = {
      id: String(98_301 + pages.length),
      title: "Specification",
      space: "ENG",
      status: "current",
      editable: true,
      versions: [],
      ...given,
      save: (value, message = "") => {
        page.storage = value
        page.version = page.versions.push({ storage: value, message })
      }
    }
    page.url = server.url + root + webui(page)
    page.save(storage)
    pages.push(page)
    return page
  }

  return {
    ...server,
    addPage,
    /** Where the paths of its pages start. */
    web: server.url + root,
    variables: {
      CONFLUENCE_URL: server.url + root,
      CONFLUENCE_TOKEN: TOKEN,
      ...(isCloud && { CONFLUENCE_EMAIL: EMAIL })
    }
  }
}
