import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Layer } from "effect"
import { join } from "node:path"
import { DatabaseSync } from "node:sqlite"
import { expect, it } from "vitest"
import { queryTerms } from "../../../src/domain/memory/terms.ts"
import { replay } from "../../../src/domain/run/evolve.ts"
import { parseSince } from "../../../src/domain/stats/stats.ts"
import * as SqliteEventStore from "../../../src/layers/store/SqliteEventStore.ts"
import { statsOperations } from "../../../src/programs/operations/stats.ts"
import { EventStore } from "../../../src/services/run/EventStore.ts"
import { scratch } from "../../support/scratch.ts"
import { DEV, Story } from "../../support/story.ts"

const within = (file, effect) =>
  Effect.runPromise(Effect.provide(effect, Layer.provide(SqliteEventStore.layer(file), NodeServices.layer)))
const append = (...stories) => EventStore.use((store) => Effect.forEach(stories, (story) => store.append(story)))
const stats = (asked = {}) =>
  Effect.flatMap(
    statsOperations(() => Effect.succeed(undefined)),
    (operations) => operations.stats(asked)
  )
const statsOver = (stories, asked) => within(":memory:", Effect.andThen(append(...stories), stats(asked)))

/** A run whose judges work for a minute in each round. With a `finding`, it takes two. */
const completed = (id, { backend = "claude", finding, usd = 1, dag = "dev", plan, started } = {}) => {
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

const history = () => [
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
    ":memory:",
    Effect.andThen(
      append(story),
      Effect.all([stats(), after({ type: "retry" }), after({ type: "cancel", reason: "" })])
    )
  )
  expect(counts.map(({ total }) => total.runs)).toEqual([1, 0, 1])
})

it("is built from the log of a store that predates it", async () => {
  const file = join(scratch(), "rick.db")
  const before = await within(file, Effect.andThen(append(...history()), stats()))
  const database = new DatabaseSync(file)
  database.exec(`DROP TABLE outcomes; DROP TABLE findings; DROP TABLE tasks;
    PRAGMA user_version = 1; UPDATE read_models SET version = 1`)
  database.close()
  expect(await within(file, stats())).toEqual(before)
})

it("finds a repository's similar runs by the whole task, titles first", async () => {
  const runs = [
    completed("body", { plan: { prompt: "Fix the ticket\n\nexportInvoice drops the last row" } }),
    completed("title", { plan: { prompt: "Export invoices as PDF" } }),
    completed("unrelated", { plan: { prompt: "Recolour the toolbar" } }),
    completed("foreign", { plan: { prompt: "Export invoices", ...elsewhere } })
  ]
  const similar = EventStore.use((store) => store.similar("/repo", queryTerms("exporting an invoice"), 8))
  expect(await within(":memory:", Effect.andThen(append(...runs), similar))).toEqual(["title", "body"])
})
