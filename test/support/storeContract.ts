// What every event store must do, whichever database holds it.
import { Effect, ManagedRuntime } from "effect"
import { expect, it, onTestFinished } from "vitest"
import { queryTerms } from "../../src/domain/memory/terms.ts"
import { replay } from "../../src/domain/run/evolve.ts"
import { parseSince } from "../../src/domain/time.ts"
import { statsOperations } from "../../src/programs/operations/stats.ts"
import { EventStore } from "../../src/services/run/EventStore.ts"
import { Git } from "../../src/services/workspace/Git.ts"
import { DEV, Story } from "./story.ts"

/** The store's methods, as promises. */
export const open = async (layer) => {
  const runtime = ManagedRuntime.make(layer)
  onTestFinished(() => runtime.dispose())
  const store = await runtime.runPromise(EventStore.use(Effect.succeed))
  const methods = Object.entries(store).map(([name, method]) => [
    name,
    (...args) => runtime.runPromise(Effect.isEffect(method) ? method : method(...args))
  ])
  const { deliveries, upkeep } = store
  return { ...Object.fromEntries(methods), deliveries, upkeep, close: () => runtime.dispose() }
}

export const text = (body, step = "a") => ({ step, round: 1, attempt: 1, kind: "log", text: body })

export const finished = (id, options) => {
  const story = new Story(DEV, { id, ...options }).developed()
  const usage = { input: 1, cached: 2, output: 3, usd: null }
  story.send({ type: "note", of: story.attempt("qa"), note: { type: "usage", backend: "x", usage, denied: [] } })
  return story
    .judge("reviewer", "pass")
    .judge("qa", "pass")
    .start()
    .complete("committer", { commit: { branch: "b", commit: `c0ffee${id}` } })
}

export const append = (...stories) => EventStore.use((store) => Effect.forEach(stories, (story) => store.append(story)))
export const stats = (asked = {}) =>
  Effect.flatMap(
    Effect.provideService(statsOperations, Git, () => Effect.fail("Not a repository")),
    (operations) => operations.stats(asked)
  )

/** A run whose judges work for a minute in each round. With a `finding`, it takes two. */
export const completed = (id, { backend = "claude", finding, usd = 1, dag = "dev", plan, started } = {}) => {
  const story = new Story(DEV, { id }).developed()
  const usage = { input: 1, cached: 0, output: 1, usd }
  story.send({ type: "note", of: story.attempt("qa"), note: { type: "usage", backend, usage, denied: [] } })
  if (finding) {
    const verdict = { verdict: "fail", summary: "No", findings: [{ severity: "major", description: finding }] }
    story.judge("qa", "pass").later(60_000).complete("reviewer", { verdict })
    story.start().complete("developer", { tree: "tree-2" }).start()
  }
  story.judge("qa", "pass").later(60_000).judge("reviewer", "pass").start()
  story.complete("committer", { commit: { branch: "b", commit: "c" } })
  const [first] = story.events
  const payload = { ...first.payload, workflow: { ...first.payload.workflow, id: dag }, ...plan }
  const timestamp = started ?? first.timestamp
  const events = story.events
    .with(0, { ...first, payload, timestamp })
    .map((event) => (event.type === "persona.started" ? { ...event, payload: { ...event.payload, backend } } : event))
  return { run: replay(events), events }
}
const elsewhere = { repo: { path: "/other", git_dir: "/other/.git", base: "base", base_tree: "tree-0" } }

export const history = () => [
  completed("a", { started: "2029-12-30T23:59:00.000Z" }),
  completed("b", { usd: 3, finding: "Missing null check in parseDate on line 12" }),
  completed("c", {
    usd: null,
    backend: "codex",
    dag: "other",
    finding: "parseDate is missing null checks",
    plan: elsewhere
  }),
  new Story(DEV, { id: "cancelled" }).ask({ type: "cancel", reason: "Not needed" }),
  new Story(DEV, { id: "live" }).developed(),
  completed("job", { dag: "job", usd: 100, finding: "Missing null check in parseDate" }),
  completed("bare", { dag: "bare-workspace" })
]

/** `newStore` gives the layer of an empty store. */
export const storeContract = (newStore) => {
  const within = (effect) => Effect.runPromise(Effect.provide(effect, newStore()))
  const statsOver = (stories, asked) => within(Effect.andThen(append(...stories), stats(asked)))

  it("gives back the events and all four read models", async () => {
    const store = await open(newStore())
    const story = finished("a")
    await store.append(story)
    expect(await store.stream("a")).toEqual(story.events)
    expect(await store.status("a")).toMatchObject({ status: "completed", branch: "b" })
    expect((await store.history("timeline", "a")).map(({ persona }) => persona)).toEqual(Object.keys(DEV))
    expect(await store.history("tokens", "a")).toMatchObject([{ persona: "qa", usage: { output: 3 } }])
    expect(await store.history("verdicts", "a")).toMatchObject([
      { persona: "reviewer", tree: "tree-1" },
      { persona: "qa" }
    ])
  })

  it("refuses a version or key that is taken, whole, and stores the rest of the batch", async () => {
    const store = await open(newStore())
    await store.append(new Story(DEV, { id: "a", key: "K" }))
    const results = await Promise.allSettled([
      store.append(finished("a"), [text("lost")]),
      store.append(finished("b")),
      store.append(finished("c", { key: "K" }))
    ])
    expect(results.map(({ reason }) => reason?._tag)).toEqual(["Conflict", undefined, "Conflict"])
    expect([(await store.stream("a")).length, await store.stream("c")]).toEqual([1, []])
    expect((await store.texts("a", {}, { limit: 9 })).items).toEqual([])
    expect(await store.runWithKey("K")).toBe("a")
  })

  it("lists newest first, by filter and by page", async () => {
    const store = await open(newStore())
    for (const story of [finished("a1", { ticket: "T-1" }), new Story(DEV, { id: "a2" }), finished("b1")])
      await store.append(story)
    const ids = async (filter, paging = { limit: 9 }) =>
      (await store.list(filter, paging)).items.map((run) => run.workflow_id)
    expect(await ids({}, { limit: 9, cursor: (await store.list({}, { limit: 1 })).cursor })).toEqual(["a2", "a1"])
    expect([
      await ids({ ticket: "t-1" }),
      await ids({ commit: "c0ffeeb" }),
      await ids({ ticket: "' OR 1 --" })
    ]).toEqual([["a1"], ["b1"], []])
    expect([await store.liveRuns(), await store.idsStartingWith("a"), await store.idsStartingWith("%")]).toEqual([
      ["a2"],
      ["a1", "a2"],
      []
    ])
  })

  it("ends a page of texts early when they are large", async () => {
    const store = await open(newStore())
    await store.appendTexts("a", [text("x".repeat(2_000_000)), text("nul \0 and ünï"), text("other", "b")])
    const first = await store.texts("a", { step: "a" }, { limit: 9 })
    expect(first.items).toHaveLength(1)
    expect((await store.texts("a", { step: "a" }, { limit: 9, cursor: first.cursor })).items).toMatchObject([
      { text: "nul \0 and ünï" }
    ])
  })

  it("pages through the log by type, and through a stream from a version", async () => {
    const store = await open(newStore())
    const stories = [finished("a"), finished("b")]
    for (const story of stories) await store.append(story)
    const types = ["workflow.completed"]
    const first = await store.events(undefined, { limit: 1, types })
    const rest = await store.events(undefined, { limit: 9, types, cursor: first.cursor, own: true })
    expect([first.items, rest.items]).toEqual(stories.map(({ events }) => events.slice(-1)))
    expect((await store.events(undefined, { limit: 9, types: [] })).items).toEqual([])
    expect(await store.lastPosition()).toBe(rest.cursor)
    expect(await store.stream("b", 3)).toEqual(stories[1].events.slice(3))
  })

  it("keeps a run whose words hold a NUL, half a surrogate pair or a backslash", async () => {
    const store = await open(newStore())
    const odd = "nul \0 half \ud83d slash \\u0000 mark ?"
    const story = completed("a", { finding: odd, plan: { prompt: odd, ticket: odd } })
    await store.append(story)
    expect(await store.stream("a")).toEqual(story.events)
  })

  it("finds events by a text in any letter case, taken literally, up to a cursor", async () => {
    const store = await open(newStore())
    await store.append(completed("a", { plan: { prompt: 'Über "a.*" [x]? C:\\dir' } }))
    const found = async (text, until) => (await store.events(undefined, { limit: 9, text, until })).items.length
    expect([
      await found('üBER "A.*" [x]? c:\\D'),
      await found("Üb.r"),
      await found("Ü*r"),
      await found("über", 0)
    ]).toEqual([1, 0, 0, 0])
  })

  it("starts a subscriber at the end, never moves it back, and keeps its dead letters", async () => {
    const { deliveries, ...store } = await open(newStore())
    const run = Effect.runPromise
    await store.append(finished("a"))
    const end = await store.lastPosition()
    expect(await run(deliveries.position("s"))).toBe(end)
    const letter = { subscriber: "s", workflow_id: "a", version: 1, type: "workflow.requested", error: "No", at: "now" }
    await run(deliveries.advance("s", end + 2, letter))
    await run(deliveries.advance("s", end + 1))
    expect(await run(deliveries.position("s"))).toBe(end + 2)
    await run(deliveries.settle(1, "Still no"))
    expect((await run(deliveries.deadLetters({ limit: 9 }))).items).toEqual([{ ...letter, id: 1, error: "Still no" }])
    await run(deliveries.settle(1, undefined))
    expect((await run(deliveries.deadLetters({ limit: 9 }))).items).toEqual([])
  })

  it("adds up the runs that have ended, without jobs and bare workspaces, and keeps an unknown cost unknown", async () => {
    const { by_backend, by_week, by_workflow, findings, total } = await statsOver(history())
    expect(total).toEqual({
      runs: 4,
      completed: 3,
      judged: 3,
      first_round_passes: 1,
      first_round_pass_rate: 1 / 3,
      rounds_per_run: 1.5,
      ms_per_run: (5 * 60_000) / 4,
      usd_per_run: 4 / 3,
      unknown_cost_runs: 1
    })
    expect(by_week).toMatchObject([
      { name: "2029-12-24", runs: 1 },
      { name: "2029-12-31", runs: 3 }
    ])
    expect(by_workflow.map(({ name }) => name)).toEqual(["dev", "other", "test"])
    expect(by_backend).toMatchObject([
      { name: "claude", first_round_pass_rate: 0.5, usd_per_run: 2 },
      { name: "codex", first_round_pass_rate: 0, usd_per_run: null },
      { name: "none", first_round_pass_rate: null }
    ])
    expect(findings).toEqual([{ persona: "reviewer", runs: 2, text: "parseDate is missing null checks" }])
  })

  it("keeps different findings apart", async () => {
    const texts = ["`npm run lint` exited with 1:\nsame", "`npm run build` exited with 1:\nsame", "No test", "No docs"]
    const { findings } = await statsOver(texts.map((finding, index) => completed(`run-${index}`, { finding })))
    expect(findings).toEqual([])
  })

  it("filters by repository and start, and refuses what is neither", async () => {
    expect(await statsOver(history(), { repo: "/other" })).toMatchObject({ total: { runs: 1 }, findings: [] })
    expect(await statsOver(history(), { since: "2029-12-31" })).toMatchObject({ total: { runs: 3 } })
    await expect(statsOver([], { since: "soon" })).rejects.toThrow("30d")
    await expect(statsOver([], { repo: "/nowhere" })).rejects.toThrow("not a git repository")
    expect(["14d", " 2 Weeks ago", "336h"].map((age) => parseSince(age, 14 * 86_400_000))).toEqual([0, 0, 0])
  })

  it("drops a run that is retried until it ends again, and then counts it once", async () => {
    const story = new Story(DEV).developed().ask({ type: "cancel", reason: "Stop" })
    const after = (command) =>
      Effect.suspend(() => Effect.andThen(append({ run: story.ask(command).run, events: story.last }), stats()))
    const counts = await within(
      Effect.andThen(
        append(story),
        Effect.all([stats(), after({ type: "retry" }), after({ type: "cancel", reason: "" })])
      )
    )
    expect(counts.map(({ total }) => total.runs)).toEqual([1, 0, 1])
  })

  it("drops the transcripts of ended runs only, and keeps their outputs", async () => {
    const store = await open(newStore())
    const texts = ["prompt", "log", "briefing", "output"].map((kind) => ({ ...text("twö"), kind }))
    await store.append(finished("ended"), texts)
    await store.append(new Story(DEV, { id: "live" }), texts)
    const { census, compact, dropTranscripts, transcripts } = store.upkeep
    expect(await Effect.runPromise(transcripts)).toContainEqual({ run: "ended", bytes: 8 })
    await Effect.runPromise(Effect.andThen(dropTranscripts(["ended", "live"]), compact(false)))
    expect(await Effect.runPromise(transcripts)).toEqual([{ run: "live", bytes: 8 }])
    expect((await store.texts("ended", {}, { limit: 9 })).items.map(({ kind }) => kind)).toEqual(["briefing", "output"])
    const { deadLetters, runs } = await Effect.runPromise(census)
    expect([deadLetters, Object.fromEntries(runs.map(Object.values))]).toEqual([0, { completed: 1, queued: 1 }])
  })

  it("erases one run's text, and its lessons from another's briefing, and keeps its status", async () => {
    const store = await open(newStore())
    const gone = completed("gone", { finding: "Quokka is unchecked", plan: { prompt: "Feed the quokka" } })
    const other = new Story(DEV, { id: "other" }).developed()
    other.send({ type: "note", of: other.attempt("qa"), note: { type: "effect", key: "b", result: ["0a1b2c"] } })
    await store.append(gone, [{ ...text("The quokka is fed"), kind: "output" }])
    await store.append(other, [{ ...text("Task\n- Quokka is unchecked [0a1b2c]\n- Other [ffffff]"), kind: "prompt" }])
    const letter = { subscriber: "s", workflow_id: "gone", version: 1, type: "t", error: "quokka", at: "now" }
    const before = await store.status("gone")
    const everything = async () =>
      JSON.stringify([
        await store.events(undefined, { limit: 999 }),
        await store.list({}, { limit: 9 }),
        await store.sightings({ since: 0 }),
        await Effect.runPromise(store.deliveries.deadLetters({ limit: 9 })),
        ...(await Promise.all(["timeline", "verdicts"].map((model) => store.history(model, "gone")))),
        ...(await Promise.all(["gone", "other"].map((id) => store.texts(id, {}, { limit: 9 }))))
      ])
    await Effect.runPromise(store.deliveries.advance("s", 0, letter))
    expect(await everything()).toMatch(/quokka/i)

    await Effect.runPromise(Effect.andThen(store.upkeep.erase("gone", ["0a1b2c"]), store.upkeep.compact(false)))
    expect(await everything()).not.toMatch(/quokka/i)
    expect(await store.similar("/repo", queryTerms("quokka"), 8)).toEqual([])
    const { commit, round, status, updated_at, usage } = before
    expect(await store.status("gone")).toMatchObject({ commit, round, status, updated_at, usage, title: "[erased]" })
    expect(await store.history("verdicts", "gone")).toHaveLength(4)
    expect(await store.stream("other")).toEqual(other.events)
    expect((await store.texts("other", {}, { limit: 9 })).items[0].text).toBe("Task\n- Other [ffffff]")
  })

  it("finds the runs that follow one up, and not those that only mention it", async () => {
    const store = await open(newStore())
    await store.append(completed("first"))
    await store.append(completed("next", { plan: { follows: "first" } }))
    await store.append(completed("other", { plan: { prompt: '"follows":"first"' } }))
    expect(await Effect.runPromise(store.upkeep.followUps("first"))).toEqual(["next"])
  })

  it("finds a repository's similar runs by the whole task, titles first", async () => {
    const runs = [
      completed("body", { plan: { prompt: "Fix the ticket\n\nexportInvoice drops the last row" } }),
      completed("title", { plan: { prompt: "Export invoices as PDF" } }),
      completed("unrelated", { plan: { prompt: "Recolour the toolbar" } }),
      completed("foreign", { plan: { prompt: "Export invoices", ...elsewhere } })
    ]
    const similar = EventStore.use((store) => store.similar("/repo", queryTerms("exporting an invoice"), 8))
    expect(await within(Effect.andThen(append(...runs), similar))).toEqual(["title", "body"])
  })
}
