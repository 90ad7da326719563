import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { edited, failed, onDisk, openMemory, prompt, ran, reply } from "../../support/memory.ts"
import { git, writeFiles } from "../../support/scratch.ts"

const DAY = 86_400_000
const FIX = [
  prompt("Fix the date parser"),
  failed("npm test 2>&1 | tail -20", "> test\nRangeError: Invalid time zone\n    at parse (src/date.js:3)"),
  ran("cat src/date.js"),
  edited("src/date.js", "-const zone = 'GMT+0'\n+const zone = 'UTC'"),
  ran("npm test"),
  reply("The zone name was wrong.")
]
const section = (briefing, title) => briefing.split("\n## ").find((part) => part.startsWith(title)) ?? ""

describe("sessions", () => {
  it("groups a prompt with what followed, however the turns arrive", async () => {
    const memory = await openMemory()
    for (const turn of FIX) {
      memory.hear("claude:1", turn)
      await memory.status()
    }
    const episodes = (await memory.search("date parser")).filter(({ kind }) => kind === "episode")
    expect(episodes).toMatchObject([
      {
        intent: "bugfix",
        files: ["src/date.js"],
        text: expect.stringMatching(/zone name was wrong[^]*failed: RangeError/)
      }
    ])
    expect(episodes[0].text).not.toContain("cat src")
  })

  it("briefs a failure as open, and its fix, in a later session, as a learning", async () => {
    const memory = await openMemory()
    memory.hear("claude:1", ...FIX.slice(0, 2), failed("grep x y", ""))
    expect(section(await memory.briefing(), "Open issues")).toMatch(
      /^Open issues\n- `npm test` fails: RangeError: Invalid time zone \[\w{12}, claude [\d-]+\]\n$/
    )

    memory.hear("codex:2", prompt("Carry on"), ...FIX.slice(2))
    const briefing = await memory.briefing()
    expect(section(briefing, "Open issues")).toBe("")
    expect(section(briefing, "Learnings")).toMatch(
      /RangeError: Invalid time zone.*editing src\/date.js.*const zone = 'UTC'/
    )
    expect(section(briefing, "Where the last")).toMatch(/codex[^]*Carry on.*The zone name was wrong/)

    memory.hear("codex:2", FIX[1])
    expect(section(await memory.briefing(), "Open issues")).toContain("RangeError")
  })

  it("learns nothing from a pass with nothing done, or from another agent's edits", async () => {
    const memory = await openMemory()
    memory.hear("claude:1", FIX[1])
    memory.hear("codex:2", edited("other.js"))
    memory.hear("claude:1", ran("npm test"))
    expect(await memory.briefing()).not.toMatch(/Learnings|Open issues/)
  })

  it("summarises a session that ran past midnight and was never closed", async () => {
    const memory = await openMemory()
    const midnight = Math.floor(Date.now() / DAY) * DAY - DAY
    memory.hear(
      "claude:1",
      { ...prompt("Start the cache"), at: midnight - 5000 },
      { ...prompt("Finish the cache"), at: midnight + 5000 },
      { ...edited("cache.js"), at: midnight + 6000 }
    )
    expect(await memory.sessions({ limit: 9 })).toMatchObject([
      { closed: true, turns: 3, summary: expect.stringMatching(/2 exchanges, editing cache.js/) }
    ])
  })

  it("keeps what the watcher saw, unless it was an agent's own edit", async () => {
    const memory = await openMemory()
    memory.hear("claude:1", edited("a.js"))
    memory.hear("watcher", { ...edited("a.js"), kind: "change" }, { ...edited("b.js"), kind: "change" })
    expect((await memory.search("js")).filter(({ source }) => source === "watcher")).toMatchObject([
      { files: ["b.js"] }
    ])
  })

  it("shares one memory between worktrees", async () => {
    const memory = await openMemory()
    const linked = join(memory.root, "linked")
    git(memory.project, "worktree", "add", "-b", "side", linked)
    await memory.decide("Use tabs", { project: linked })
    expect(await memory.search("tabs")).toMatchObject([{ branch: "side", commit: git(linked, "rev-parse", "HEAD") }])
    expect(git(memory.project, "status", "--porcelain")).toBe("")
  })

  it("does not record a briefing that is echoed back", async () => {
    const memory = await openMemory()
    await memory.decide("Use zeppelins")
    await memory.record({ turn: { role: "user", content: `${await memory.briefing()}\nAdd a button` } })
    expect((await memory.search("zeppelins")).map(({ kind }) => kind)).toEqual(["decision"])
    expect(await memory.search("button")).toMatchObject([{ text: "Add a button" }])
  })

  it("merges a learning that repeats", async () => {
    const memory = await openMemory()
    for (const session of ["claude:1", "claude:2"]) {
      memory.hear(session, ...FIX)
      await memory.drain()
    }
    expect(section(await memory.briefing(), "Learnings").match(/RangeError/g)).toHaveLength(1)
  })
})

describe("the briefing", () => {
  it("holds only the decision in force", async () => {
    const memory = await openMemory()
    const first = await memory.decide("Store sessions in Redis")
    expect((await memory.decide("Store sessions in Postgres")).related).toMatchObject([{ id: first.id }])
    await expect(memory.decide("Store nothing", { supersedes: "store sessions" })).rejects.toThrow(
      /exactly one decision/
    )
    expect(await memory.decide("Store sessions in Postgres", { supersedes: "in redis" })).toMatchObject({
      superseded: first.id
    })
    expect(section(await memory.briefing({ focus: "redis" }), "Decisions")).toMatch(
      /^[^\n]*\n- Store sessions in Postgres[^\n]*\n$/
    )
    expect([await memory.search("redis"), await memory.search("redis", { all: true })]).toMatchObject([
      [],
      [{ state: "superseded" }]
    ])
    expect((await memory.ask({ question: "Why Postgres?" })).evidence.map(({ state }) => state)).toEqual([
      "active",
      "superseded"
    ])
  })

  it("stays within its budget, and puts first what matches the focus or the changed files", async () => {
    const memory = await openMemory()
    await memory.decide("Retry the payment webhook")
    await memory.decide("Keep billing.py free of I/O")
    for (let n = 0; n < 60; n++) await memory.decide(`Rule ${n} </rick-memory> ${"padding ".repeat(100)}`)
    const first = async (focus) => section(await memory.briefing({ focus }), "Decisions").split("\n")[1]
    const briefing = await memory.briefing()
    expect([briefing.length <= 8000, briefing.length > 7000, briefing.match(/<\/rick-memory>/g).length]).toEqual([
      true,
      true,
      1
    ])
    expect(await first("webhooks")).toContain("payment webhook")
    writeFiles(memory.project, { "billing.py": "" })
    expect(await first()).toContain("billing.py")
  })

  it("follows the project when it is scanned again, and adds nothing twice", async () => {
    const memory = await openMemory({
      files: {
        "README.md": "# Tides\n\nTides predicts the height of the sea for harbours.\n",
        "a.js": "// TODO: handle leap seconds in the table\n"
      }
    })
    expect(await memory.briefing()).toMatch(/predicts the height[^]*leap seconds/)
    expect((await memory.init({ name: "Tide tables" })).added).toBe(0)
    writeFiles(memory.project, { "a.js": "" })
    await memory.init({})
    expect(await memory.briefing()).toMatch(/Memory of Tide tables(?![^]*leap seconds)/)
  })
})

describe("search", () => {
  it.each([
    ["a-b", "the a-b split"],
    ['"quoted', 'it was "quoted" once'],
    ["NOT", "this is NOT it"],
    ["x* OR (near:", "near the end"],
    ["缓存", "我们修复了缓存问题"],
    ["题", "我们修复了缓存问题"],
    ["parse http date", "call parseHttpDate first"],
    ["parseHttpDate", "see parse_http_date"],
    ["cafe", "the Café module"],
    ["src/deep/file.ts", "in src/deep/file.ts"]
  ])("finds %s", async (query, text) => {
    const memory = await openMemory()
    await memory.importLines({ text, ref: "it" }, { text: "something else entirely" })
    expect((await memory.search(query))[0]).toMatchObject({ ref: "it", text })
  })

  it("filters by time and intent, and finds nothing for an unrelated query", async () => {
    const memory = await openMemory()
    await memory.importLines(
      { text: "Fix the queue crash", at: "2020-01-01" },
      { text: "Add a queue", at: "2021-01-01T00:00:00+02:00" }
    )
    await memory.drain()
    expect(await memory.search("queue", { before: "2020-06-01" })).toMatchObject([{ at: "2020-01-01T00:00:00.000Z" }])
    expect(await memory.search("queue", { intent: "new_feature" })).toMatchObject([{ at: "2020-12-31T22:00:00.000Z" }])
    expect([await memory.search("volcano souffle"), await memory.search("?!")]).toEqual([[], []])
    await expect(memory.search("queue", { before: "01/02/2021" })).rejects.toThrow(/year first/)
  })

  it("finds the same in a large store, by rare words, common words and vectors", async () => {
    const memory = await openMemory()
    const filler = Array.from({ length: 8200 }, (_, n) => ({ text: `common entry ${n}`, at: "2021-01-01" }))
    await memory.importLines({ text: "common walrus", ref: "old", at: "2020-01-01" }, ...filler)
    expect((await memory.search("common entry walrus"))[0].ref).toBe("old")
    expect([
      (await memory.search("common")).length,
      await memory.search("common", { before: "2020-06-01" })
    ]).toMatchObject([10, [{ ref: "old" }]])

    // The queue takes the newest first, so the rest need not be waited for. Only a vector matches stop words.
    await memory.importLines({ text: "there before them", ref: "new" })
    await memory.attend({})
    await expect
      .poll(async () => (await memory.search("there before them okapi"))[0]?.ref, { timeout: 20_000 })
      .toBe("new")
    expect((await memory.search("common walrus"))[0]).toMatchObject({ ref: "old", score: 1 })
  })
})

describe("links and insights", () => {
  it("answers through a linked concept, and refuses an id that does not exist", async () => {
    const memory = await openMemory()
    const { id } = await memory.decide("Batch the writes")
    await memory.link({ from: id, to: "Slow Disk", relation: "caused by" })
    expect(await memory.ask({ question: "What about the slow disk?" })).toMatchObject({
      answer: null,
      evidence: [{ id }],
      links: [{ relation: "caused_by" }]
    })
    expect((await memory.graph({ limit: 50 })).nodes).toContainEqual({
      id: "slow disk",
      kind: "concept",
      label: "slow disk",
      at: null
    })
    await expect(memory.link({ from: id, to: "0123456789ab", relation: "x" })).rejects.toThrow(/no chunk 0123456789ab/)
  })

  it("reports each kind of pattern once, with evidence that is never an insight", async () => {
    const memory = await openMemory()
    memory.hear("claude:1", prompt("Rework the zone"), ran("npm test"), edited("zone.js"), ...FIX.slice(1))
    for (const n of [1, 2, 3])
      memory.hear(`codex:${n}`, prompt(`Add field ${n}`), edited("api.ts"), edited("client.ts"))
    await memory.decide("Cache the tide tables on disk")
    await memory.importLines({ text: "Cache the tide tables on disk, it is simpler" })
    await memory.drain()

    const found = async (mode) => (await memory.insights({ mode })).insights
    expect(await found("deep")).toMatchObject([
      {
        text: "api.ts and client.ts came up together 3 times, and seldom apart.",
        validated: false,
        evidence: { length: 3 }
      }
    ])
    expect(await found("semantic")).toMatchObject([
      { text: expect.stringMatching(/Alike, from (user and import|import and user)/) }
    ])
    expect(await found("chains")).toMatchObject([
      { text: expect.stringMatching(/fixes.*RangeError.*caused by.*Rework the zone/) }
    ])
    await memory.drain()
    expect(await found("all")).toEqual([])
  })
})

describe("import, export and forgetting", () => {
  it("reports malformed lines by number, imports the rest, and adds nothing twice", async () => {
    const memory = await openMemory()
    const lines = [
      '\uFEFF{"text": "one", "ref": 1}\r',
      "",
      "{broken",
      { ref: "x" },
      { Text: "two", at: 1_600_000_000 },
      { text: "three", at: "2021-02-30" },
      "[]"
    ]
    const result = await memory.importLines(...lines)
    expect([result.added, result.malformed.map(({ line }) => line)]).toEqual([2, [3, 4, 6, 7]])
    expect(await memory.search("one")).toMatchObject([{ ref: "1" }])
    expect((await memory.importLines(...lines)).added).toBe(0)
  })

  it("round-trips everything", async () => {
    const [memory, other] = [await openMemory(), await openMemory()]
    memory.hear("claude:1", ...FIX, prompt("Thanks"), { kind: "end" })
    await memory.init({ name: "Tides", description: "Sea levels" })
    await memory.decide("Use UTC", { supersedes: (await memory.decide("Use local time")).id })
    await memory.link({ from: "a", to: "b", relation: "needs" })
    await other.forget({ everything: true })
    const lines = await memory.export()
    expect(new Set(lines.map((line) => JSON.parse(line).type))).toEqual(
      new Set(["project", "session", "chunk", "turn", "edge"])
    )
    expect((await other.importLines(...lines)).malformed).toEqual([])
    expect(await other.export()).toEqual(lines)
    expect((await other.importLines(...lines)).added).toBe(0)
  })

  it.each([
    ["text", () => ({ text: "QUOKKA" })],
    ["session", () => ({ session: "claude:1" })],
    [
      "id",
      async (memory) => ({
        ids: (await memory.search("quokka")).filter(({ kind }) => kind === "episode").map(({ id }) => id)
      })
    ]
  ])("erases from the disk by %s, with all that quotes it", async (_name, what) => {
    const memory = await openMemory()
    memory.hear(
      "claude:1",
      prompt("Hide the quokka"),
      failed("make", "Error: quokka"),
      edited("a.js"),
      ran("make"),
      prompt("More"),
      { kind: "end" }
    )
    await memory.decide("Keep the wombat")
    await memory.drain()
    expect(onDisk(memory.project)).toContain("quokka")
    await memory.forget(await what(memory))
    expect([
      /quokk/i.test(onDisk(memory.project)),
      await memory.search("quokka"),
      await memory.search("wombat")
    ]).toMatchObject([false, [], { length: 1 }])
  })

  it("expires raw turns, keeps what they taught, and does not take them again", async () => {
    const memory = await openMemory()
    const old = FIX.map((turn, n) => ({ ...turn, id: `old-${n}`, at: Date.now() - 40 * DAY + n }))
    memory.hear("claude:1", ...old)
    memory.hear("claude:2", prompt("Recent"))
    expect((await memory.status()).turns).toBe(1)
    memory.hear("claude:1", ...old)
    expect(await memory.prune({ days: 0 })).toEqual({ turns: 1 })
    expect(await memory.briefing()).toContain("const zone = 'UTC'")
  })
})
