// The library as its users get it: through the package's exports, from dist/.
import { Context, Effect, Latch, Layer, Queue, Stream } from "effect"
import { existsSync } from "node:fs"
import { join } from "node:path"
import {
  Api,
  Backends,
  Briefer,
  Dispatcher,
  EmbeddingProvider,
  EventBus,
  EventStore,
  Handler,
  Memory,
  ready,
  Rick,
  Workflows
} from "rick"
import { fastEmbeddings, inMemoryStore, scriptedBackends } from "rick/testing"
import { describe, expect, it } from "vitest"
import { makeRepo, scratch } from "../support/scratch.ts"

const greet = Handler.make("greet", ({ prompt }) => Effect.succeed({ output: `hello ${prompt}` }))
const hello = { handlers: [greet], workflows: [{ id: "hello", steps: { greet: {} } }] }

const runOf = (request) =>
  Workflows.use((workflows) =>
    Effect.flatMap(workflows.start({ prompt: "world", ...request }), ({ workflow_id }) => workflows.wait(workflow_id))
  )

const layerOf = (options) => Rick.layer({ home: scratch(), db: ":memory:", embeddings: fastEmbeddings, ...options })
const inRick = (options, program) => Effect.runPromise(Effect.provide(program, layerOf(options)))

/** A replacement that changes one of Rick's own parts. */
const wrapping = (Service, original, change) =>
  Layer.provide(
    Layer.effect(
      Service,
      Effect.map(Service, (inner) => ({ ...inner, ...change(inner) }))
    ),
    original
  )

const decide = (project, decision) =>
  Effect.gen(function* () {
    const memory = yield* Memory
    yield* memory.init({ project })
    yield* memory.decide({ project, decision, rationale: "It is simpler", alternatives: [] })
    yield* Stream.runDrain(memory.drain({ project }))
  })

describe("Rick.layer", () => {
  it("continues a paused run in the next program, and lets only one hold the store", async () => {
    const db = join(scratch(), "runs.db")
    const options = { ...hello, db, workflows: [{ id: "hello", steps: { greet: { approve: true } } }] }
    const { status, workflow_id } = await inRick(options, runOf({ dag: "hello" }))
    expect(status).toBe("paused")
    const approve = Workflows.use((workflows) =>
      Effect.andThen(workflows.control(workflow_id, { type: "approve" }), workflows.wait(workflow_id))
    )
    expect(await inRick(options, approve)).toMatchObject({ status: "completed", steps: [{ summary: "hello world" }] })
    await expect(inRick(options, Effect.provide(Effect.void, layerOf(options)))).rejects.toThrow("Another Rick process")
  })

  it("refuses an external step, whose handler would have nowhere to connect", () =>
    expect(
      inRick({ workflows: [{ id: "far", steps: { scan: { external: true } } }] }, runOf({ dag: "far" }))
    ).rejects.toThrow(/"scan" is external.*rick serve/))

  it("interrupts a step when it closes, and the next layer runs it again", async () => {
    const db = join(scratch(), "runs.db")
    const [began, released] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
    const stuck = Handler.make("greet", () =>
      Effect.andThen(
        Effect.acquireRelease(began.open, () => released.open),
        Effect.never
      )
    )
    const start = Workflows.use((workflows) =>
      Effect.tap(workflows.start({ dag: "hello", prompt: "again" }), began.await)
    )
    const { workflow_id } = await inRick({ ...hello, db, handlers: [stuck] }, start)
    expect(released.isOpen()).toBe(true)
    const ended = await inRick(
      { ...hello, db },
      Workflows.use((workflows) => workflows.wait(workflow_id))
    )
    expect(ended).toMatchObject({ status: "completed", steps: [{ attempt: 2, summary: "hello again" }] })
  })

  it("gives handlers the program's services and the memory", async () => {
    class Question extends Context.Service()("Question") {}
    const project = makeRepo(scratch())
    const recall = Handler.make("greet", () =>
      Effect.gen(function* () {
        const { results } = yield* (yield* Memory).search({ project, query: yield* Question, limit: 1 })
        return { output: results[0].text }
      })
    )
    const rick = Layer.provide(layerOf({ ...hello, handlers: [recall] }), Layer.succeed(Question, "prices"))
    const program = Effect.andThen(decide(project, "Keep prices in cents"), runOf({ dag: "hello" }))
    expect((await Effect.runPromise(Effect.provide(program, rick))).steps[0].summary).toContain("Keep prices in cents")
  })

  it.each([
    [{ db: undefined }, /Set `db`/],
    [{ settings: { chekcs: {} } }, /chekcs/],
    [{ settings: { timeouts: { step: "soon" } } }, /a duration such as/],
    [{ workflows: [{ id: "hello", steps: { greet: { afer: [] } } }] }, /afer/]
  ])("refuses %j", (options, message) => expect(inRick(options, Effect.void)).rejects.toThrow(message))
})

describe("a replaced part", () => {
  it("keeps the events, around the default store or instead of it", async () => {
    const db = join(scratch(), "runs.db")
    await inRick({ ...hello, db, eventStore: inMemoryStore }, runOf({ dag: "hello" }))
    expect(existsSync(db)).toBe(false)

    const heard = []
    const eventStore = wrapping(EventStore, Rick.defaults.eventStore, (inner) => ({
      append: (decision, texts) =>
        Effect.map(inner.append(decision, texts), () => void heard.push(...decision.events.map(({ id }) => id)))
    }))
    const { workflow_id: id } = await inRick({ ...hello, db, eventStore }, runOf({ dag: "hello" }))
    const { items } = await inRick(
      { db },
      Api.use((api) => api.events({ id, limit: 100 }))
    )
    expect(items.at(-1).type).toBe("workflow.completed")
    expect(heard).toEqual(items.map((event) => event.id))
  })

  it("answers for the agents, around the default backends", async () => {
    const backends = wrapping(Backends, Rick.defaults.backends, (inner) => ({
      ask: (request, onProgress) => Effect.map(inner.ask(request, onProgress), (answer) => answer.toUpperCase())
    }))
    const settings = { backend: "mine", backends: { mine: { command: ["sh", "-c", "cat >/dev/null; echo quiet"] } } }
    const workflows = [{ id: "ask", steps: { advice: { persona: "advisor" } } }]
    const { steps } = await inRick({ backends, settings, workflows }, runOf({ dag: "ask" }))
    expect(steps).toMatchObject([{ backend: "mine", summary: "QUIET" }])
  })

  it("runs the steps, instead of the default dispatcher or around it", async () => {
    const elsewhere = Effect.gen(function* () {
      const workflows = yield* Workflows
      const changes = yield* (yield* EventBus).subscribe()
      const turn = Effect.gen(function* () {
        const run = yield* workflows.get((yield* Queue.take(changes)).run.id)
        for (const { id } of ready(run, new Date().toISOString())) {
          const finish = ({ steps }) => {
            const { attempt, round } = steps.find((step) => step.id === id)
            return {
              type: "finish",
              of: { persona: id, attempt, round },
              outcome: { type: "completed", summary: "Away" }
            }
          }
          yield* workflows.transact(run.id, { source: "step", commands: [{ type: "start", steps: [id] }, finish] })
        }
      })
      yield* Effect.forkScoped(Effect.forever(turn))
      const [isWorking, isIdle] = [Effect.succeed(false), Effect.succeed(true)]
      return { activity: () => undefined, whyQueued: () => undefined, isWorking, isIdle, drain: Effect.void }
    })
    const away = await inRick({ ...hello, dispatcher: Layer.effect(Dispatcher, elsewhere) }, runOf({ dag: "hello" }))
    expect(away).toMatchObject({ status: "completed", steps: [{ summary: "Away" }] })

    const dispatcher = wrapping(Dispatcher, Rick.defaults.dispatcher, () => ({
      activity: () => ({ doing: "Wrapped" })
    }))
    const look = Effect.gen(function* () {
      const api = yield* Api
      const { workflow_id: id } = yield* api.start({ request: { dag: "hello", prompt: "world" } })
      return yield* Stream.runHead(Stream.filter(api.watch({ id }), ({ status }) => status.status === "running"))
    })
    const seen = await inRick({ ...hello, dispatcher, handlers: [Handler.make("greet", () => Effect.never)] }, look)
    expect(seen.value.status.steps[0].summary).toBe("Wrapped")
  })

  it("decides what memory finds", async () => {
    const project = makeRepo(scratch())
    const search = Memory.use((memory) => memory.search({ project, query: "zebra", limit: 5 }))
    const program = Effect.andThen(decide(project, "Keep prices in cents"), search)
    expect((await inRick({}, program)).results).toEqual([])

    const embeddings = wrapping(EmbeddingProvider, Rick.defaults.embeddings, (inner) => ({
      model: "synonyms",
      embed: (texts, as) =>
        inner.embed(
          texts.map((text) => text.replace("zebra", "money amounts")),
          as
        )
    }))
    expect((await inRick({ embeddings }, program)).results[0].text).toContain("Keep prices in cents")
  })

  it("briefs steps and sessions, each from its own project", async () => {
    const [repo, other] = [makeRepo(scratch()), makeRepo(scratch())]
    const prompts = []
    const backends = scriptedBackends(({ prompt }) => {
      prompts.push(prompt)
      return {}
    })
    const briefer = wrapping(Briefer, Rick.defaults.briefer, (inner) => ({
      brief: (request) => Effect.map(inner.brief(request), (text) => `Mind the freeze.\n${text}`),
      briefStep: (_, { role }) => Effect.succeed({ text: `Mind the freeze, ${role}.`, lessons: [] })
    }))
    const program = Effect.gen(function* () {
      yield* decide(repo, "Keep prices in cents")
      yield* decide(other, "Keep dates in UTC")
      yield* runOf({ dag: "ask", repo })
      return yield* (yield* Memory).briefing({ project: other })
    })
    const workflows = [{ id: "ask", steps: { advice: { persona: "advisor" } } }]
    const briefing = await inRick({ backends, briefer, workflows }, program)
    expect(prompts).toEqual([expect.stringContaining("Mind the freeze, advice.")])
    expect(briefing).toMatch(/^Mind the freeze[^]*Keep dates in UTC/)
    expect(briefing).not.toContain("cents")
  })
})
