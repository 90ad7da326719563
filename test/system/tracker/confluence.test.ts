import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Layer, ManagedRuntime } from "effect"
import { describe, expect, it, onTestFinished } from "vitest"
import * as FileSettings from "../../../src/layers/system/FileSettings.ts"
import * as ConfluenceRest from "../../../src/layers/tracker/ConfluenceRest.ts"
import { Environment } from "../../../src/services/system/Environment.ts"
import { Confluence } from "../../../src/services/tracker/Confluence.ts"
import { environmentIn } from "../../support/engine.ts"
import { fakeConfluence } from "../../support/fakes/confluence.ts"
import { scratch } from "../../support/scratch.ts"

const adding = (text) => (storage) => Effect.succeed(storage + text)

describe.each(["cloud", "dc"])("Confluence %s", (edition) => {
  const connect = async (variables = {}, options = {}) => {
    const site = await fakeConfluence({ edition, ...options })
    const environment = Layer.succeed(Environment, environmentIn(scratch(), { ...site.variables, ...variables }))
    const runtime = ManagedRuntime.make(
      ConfluenceRest.layer.pipe(Layer.provide(FileSettings.layer()), Layer.provide([NodeServices.layer, environment]))
    )
    onTestFinished(() => runtime.dispose())
    const call = (method, ...args) => runtime.runPromise(Confluence.use((confluence) => confluence[method](...args)))
    return {
      site,
      call,
      failure: (...args) =>
        call(...args).then(
          () => "no failure",
          (error) => error
        )
    }
  }

  it("finds a page from whatever is pasted", async () => {
    const { call, site } = await connect()
    site.addPage({ title: "C++ & Größe / 100%", space: "OPS" })
    const page = site.addPage({ id: "16514043", title: "C++ & Größe / 100%" })
    const title = "C%2B%2B+%26+Gr%C3%B6%C3%9Fe+%2F+100%25"
    const paths = [
      "/spaces/ENG/pages/16514043/Old+title?focusedCommentId=7#Scope",
      "/spaces/ENG/pages/16514043",
      "/spaces/ENG/pages/edit-v2/16514043?draftShareId=a",
      "/spaces/ENG/overview?homepageId=16514043",
      "/pages/viewpage.action?pageId=16514043",
      `/pages/viewpage.action?spaceKey=ENG&title=${title}`,
      `/display/ENG/${title}?src=contextnavpagetreemode`,
      "/x/_-v7",
      "/pages/tinyurl.action?urlIdentifier=_-v7"
    ]
    const typed = ["16514043", " Confluence: 16514043\n", `<${page.url}>`, page.url.replace("http://", "")]
    for (const each of [...typed, ...paths.map((path) => site.web + path)])
      expect([each, await call("page", each)]).toEqual([
        each,
        { id: page.id, url: page.url, title: page.title, version: 1, storage: page.storage }
      ])
  })

  it("refuses what names no page of this site, without a request", async () => {
    const { failure, site } = await connect()
    const other = await fakeConfluence({ edition })
    site.addPage()
    expect((await failure("page", other.addPage().url)).message).toMatch(/another site.*CONFLUENCE_URL/)
    for (const typed of [
      "",
      "Specification",
      `${site.web}/spaces/ENG`,
      `${site.web}/pages/viewpage.action?pageId=1/../2`
    ])
      expect((await failure("page", typed)).message).toContain("names no Confluence page")
    expect([...site.requests, ...other.requests]).toEqual([])
  })

  it("tells a missing page from a bad token", async () => {
    const good = await connect()
    expect(await good.failure("page", "7")).toMatchObject({ kind: "missing" })
    expect(await good.failure("page", `${good.site.web}/display/ENG/Gone`)).toMatchObject({ kind: "missing" })
    expect((await good.failure("page", good.site.addPage({ status: "trashed" }).id)).message).toContain("trash")

    const { failure, site } = await connect({ CONFLUENCE_TOKEN: "expired-token" })
    const open = site.addPage({ isPublic: true, title: "Open" })
    for (const args of [
      ["page", site.addPage().id],
      ["page", `${site.web}/display/ENG/Specification`],
      ["checkEditable", open.id],
      ["edit", open.id, "mark", adding("<p/>")]
    ])
      expect(await failure(...args)).toMatchObject({
        kind: "auth",
        message: expect.stringMatching(/does not accept the token.*CONFLUENCE_TOKEN/)
      })
  })

  it("knows what cannot be edited, where the site says", async () => {
    const { call, failure, site } = await connect()
    await call("checkEditable", site.addPage().id)
    expect((await failure("checkEditable", site.addPage({ editable: false }).id)).message).toContain("not edit it")
    const archived = site.addPage({ status: "archived" })
    expect((await failure("edit", archived.id, "mark", adding("<p/>"))).message).toContain("restore it")

    const silent = await connect({}, { listsOperations: false })
    const locked = silent.site.addPage({ editable: false })
    await silent.call("checkEditable", locked.id)
    expect(await silent.failure("edit", locked.id, "mark", adding("<p/>"))).toMatchObject({ kind: "auth" })
  })

  it("applies an edit again when someone else saves first, but not for ever", async () => {
    const { call, failure, site } = await connect()
    const page = site.addPage({ storage: "a" })
    let rivals = 2
    site.onWrite(({ phase }) => void (phase === "before" && rivals-- > 0 && page.save(`${page.storage}b`)))
    expect(await call("edit", page.id, "first", adding("c"))).toMatchObject({ storage: "abbc", version: 4 })
    expect(page).toMatchObject({ storage: "abbc", version: 4, title: "Specification" })
    rivals = Infinity
    expect(await failure("edit", page.id, "second", adding("d"))).toMatchObject({ kind: "conflict" })
    expect(page.storage).not.toContain("d")
  })

  it("saves once for each mark, though the answer is lost or others have saved since", async () => {
    const { call, failure, site } = await connect()
    const page = site.addPage({ storage: "a" })
    site.dropNext("PUT")
    await call("edit", page.id, "first", adding("b"))
    page.save("abc")
    page.save("abcd")
    await call("edit", page.id, "first", adding("b"))
    await call("edit", page.id, "second", adding(""))
    site.dropNext("PUT", { applied: false })
    expect(await failure("edit", page.id, "third", adding("e"))).toMatchObject({ kind: "transient" })
    expect(page).toMatchObject({ storage: "abcd", version: 4 })
  })
})
