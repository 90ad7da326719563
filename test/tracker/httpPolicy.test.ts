// The policy that the trackers share, and the Atlassian site, with `fetch` replaced so that nothing leaves the process.
import { Effect, Schema } from "effect"
import { FetchHttpClient } from "effect/http"
import { describe, expect, it } from "vitest"
import { makeSite, siteIn } from "../../src/layers/tracker/atlassian.ts"
import { allPages, makeHttp, Pace } from "../../src/layers/tracker/http.ts"
import { Settings } from "../../src/services/system/Settings.ts"

const API = {
  title: "Tracker",
  url: "https://tracker.invalid/api",
  headers: { authorization: "Bearer hunter2" },
  secrets: ["hunter2"],
  settings: { url: "THE_URL", token: "THE_TOKEN" }
}
const says =
  (status, body = null, headers = {}) =>
  () =>
    new Response(body, { status, headers })
const hangs = () => new Promise(() => {})
const drops = () => Promise.reject(new Error("reset"))

/** Gives the answers in turn, and the last from then on. `result` is the value or the failure. */
const given = async (answers, use, deadline = 20_000) => {
  const sent = []
  const fetch = async (url, { headers }) =>
    answers[Math.min(sent.push({ ...headers, url: String(url) }), answers.length) - 1]()
  const result = await Effect.flatMap(makeHttp, use).pipe(
    Effect.catch(Effect.succeed),
    Effect.provideService(FetchHttpClient.Fetch, fetch),
    Effect.provideService(Pace, { deadline, backoff: 0, floor: 0, longest: 1000 }),
    Effect.runPromise
  )
  return { result, sent }
}
const read = (http) => http.text(API, { path: "/a" })
const write = (http) => http.text(API, { method: "POST", path: "/a", body: {} })

describe("a request to a tracker", () => {
  it.each([
    ["a 502", says(502)],
    ["a dropped connection", drops],
    ["silence", hangs, 5]
  ])("is sent again after %s only if it reads", async (_, fault, deadline) => {
    expect((await given([fault], read, deadline)).sent).toHaveLength(4)
    const { result, sent } = await given([fault, says(200)], write, deadline)
    expect([result.kind, sent.length]).toEqual(["transient", 1])
  })

  it("waits out a short limit, and says when a long one ends", async () => {
    expect((await given([says(403, "", { "retry-after": "0" }), says(201)], write)).result.status).toBe(201)
    const reset = Math.floor(Date.now() / 1000) + 600
    const spent = says(403, "", { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(reset) })
    expect((await given([spent], read)).result).toMatchObject({
      kind: "limited",
      until: new Date(reset * 1000).toISOString()
    })
  })

  it("quotes a complaint without the token, and names the setting", async () => {
    const { result } = await given([says(403, '{"errors":{"a":"not for hunter2"}}')], read)
    expect(result.message).toMatch(/\(a: not for \[REDACTED\]\).*THE_TOKEN/)
    const page = await given([says(200, "<html>")], (http) => http.json(API, { path: "/a" }, Schema.Unknown))
    expect(page.result.message).toMatch(/cannot read. Check THE_URL/)
  })

  it("gives no token to another origin", async () => {
    const away = says(307, "", { location: "https://logs.invalid/1" })
    const { sent } = await given([says(301, "", { location: "/api/b" }), away, says(200)], read)
    expect(sent.map((it) => it.authorization)).toEqual(["Bearer hunter2", "Bearer hunter2", undefined])
    expect((await given([away], write)).sent).toHaveLength(1)
    expect((await given([away], (http) => http.text(API, { path: "https://logs.invalid/2" }))).sent).toEqual([])
  })

  it("reuses an answer that has not changed", async () => {
    const { result, sent } = await given([says(200, "kept", { etag: '"1"' }), says(304)], (http) =>
      Effect.andThen(read(http), read(http))
    )
    expect([result.body, sent[1]["if-none-match"]]).toEqual(["kept", '"1"'])
  })

  it("stops at pages that go round or never end", async () => {
    for (const step of [0, 1]) {
      const { result } = await given([], () =>
        allPages(API, 0, (page) => Effect.succeed({ items: [], next: page + step }))
      )
      expect(result.message).toContain("no end in sight")
    }
  })
})

describe("an Atlassian site", () => {
  const CLOUD = { JIRA_URL: "https://acme.atlassian.net", JIRA_EMAIL: "a@example.com", JIRA_TOKEN: "t" }
  const site = (variables, product = "jira") => Effect.runSync(Effect.catch(siteIn(variables, product), Effect.succeed))

  it("is the same however its address is pasted", () => {
    for (const rest of ["", "/", "/wiki", "/browse/A-1?x=y", "/jira/software/projects/A/boards/1"])
      expect(site({ ...CLOUD, JIRA_URL: ` "acme.atlassian.net${rest}"\n` })).toEqual(site(CLOUD))
    for (const rest of ["/", "/browse/A-1?x=y", "/secure/Dashboard.jspa", "/display/K/Title", "/login.jsp"])
      expect(site({ JIRA_URL: `dc.invalid:8443/jira${rest}`, JIRA_TOKEN: "t" })).toMatchObject({
        url: "https://dc.invalid:8443/jira",
        headers: { authorization: "Bearer t" }
      })
  })

  it("needs an email on Cloud, and lends Jira's token to Confluence on that site alone", () => {
    expect(site({ ...CLOUD, JIRA_EMAIL: " " }).message).toContain("JIRA_EMAIL is not set")
    expect(site(CLOUD, "confluence").headers).toEqual({ authorization: `Basic ${btoa("a@example.com:t")}` })
    expect(site({ ...CLOUD, CONFLUENCE_URL: "other.invalid" }, "confluence").message).toContain(
      "CONFLUENCE_TOKEN is not set"
    )
  })

  it("goes through the gateway only for a token that the site refuses, and asks once", async () => {
    const twice = (http) =>
      makeSite("jira", http).pipe(
        Effect.flatMap((find) => Effect.andThen(find, find)),
        Effect.provideService(Settings, { variables: Effect.succeed(CLOUD) })
      )
    expect((await given([says(200, "{}")], twice)).result.url).toBe(CLOUD.JIRA_URL)
    const { result, sent } = await given([says(401), says(200, '{"cloudId":"c1"}')], twice)
    expect(result).toMatchObject({ url: "https://api.atlassian.com/ex/jira/c1", web: CLOUD.JIRA_URL })
    expect(sent).toHaveLength(2)
  })
})
