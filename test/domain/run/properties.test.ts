// Random graphs, played with random results in random order. A failure names its seed.
import { Result, Schema } from "effect"
import { expect, it } from "vitest"
import { RunEvent } from "../../../src/domain/run/events.ts"
import { evolve, replay } from "../../../src/domain/run/evolve.ts"
import { nextDeadline, owesHint } from "../../../src/domain/run/ready.ts"
import { isOver, maxIterations, stepsThatAre } from "../../../src/domain/run/run.ts"
import { resolveStep } from "../../../src/domain/workflow/resolve.ts"
import { dice } from "../../support/dice.ts"
import { handlers, Story, verdict } from "../../support/story.ts"

const SEEDS = 1500

/** One or two stages, each an editor and the judges and other steps that hang off it, then a committer. */
const randomGraph = ({ below, chance, pick, some }) => {
  const steps = { workspace: {} }
  const editors = []
  for (let stage = 0, stages = 1 + below(2); stage < stages; stage++) {
    const editor = `edit${stage}`
    steps[editor] = { uses: "developer", after: Object.keys(steps), hint: chance(0.15) }
    editors.push(editor)
    const members = [editor]
    for (let n = below(6); n > 0; n--) {
      const after = [pick(members), ...some(members, 0.2)]
      const judging = chance(0.65) ? { feedback_to: pick([...editors, ...after]) } : {}
      steps[`s${stage}-${n}`] = {
        uses: judging.feedback_to && chance(0.5) ? "reviewer" : "task",
        after,
        ...judging,
        optional: chance(0.15),
        approve: chance(0.05)
      }
      members.push(`s${stage}-${n}`)
    }
  }
  return { ...steps, committer: { after: [pick(Object.keys(steps))], approve: chance(0.1) } }
}

const randomOutcome = (story, step, { below, chance, pick, some }, world) => {
  if (chance(0.06)) return { type: "failed", error: "trouble", transient: chance(0.7) }
  if (chance(0.05) && world.mishaps-- > 0) {
    const wait = { reason: "quota", until: new Date(Date.parse(story.now) + 1 + below(9000)).toISOString() }
    return pick([
      { type: "waiting", wait },
      { type: "interrupted", reason: "crash" },
      { type: "blocked", reason: "login" }
    ])
  }
  if (owesHint(step)) return { type: "hinted", hint: { confidence: pick([0.2, 0.9]), plan: "", blockers: [] } }
  const result = { type: "completed", summary: "" }
  if (step.id === "workspace") return { ...result, workspace: "/work", tree: world.tree }
  if (step.role === "edit" ? chance(0.9) : chance(0.03)) world.tree = `tree-${++world.edits}`
  if (step.role === "edit") return { ...result, tree: world.tree }
  if (step.role === "commit") {
    return chance(0.1)
      ? { ...result, verdict: verdict("fail") }
      : { ...result, tree: world.tree, commit: { branch: "b", commit: "c" } }
  }
  if (chance(0.12)) {
    const ids = story.run.steps.map(({ id }) => id)
    const file = { uses: "task", after: some(ids, 0.05), ...(chance(0.6) && { feedback_to: step.id }) }
    result.add = {
      steps: [Result.getOrThrow(resolveStep(`added${below(4)}`, file, handlers))],
      before: some(ids, 0.05)
    }
  }
  return step.role === "judge"
    ? { ...result, tree: world.tree, verdict: verdict(chance(0.2) ? "fail" : "pass") }
    : result
}

/** The person answers every pause, and runs out of patience in the end. */
const play = (seed) => {
  const random = dice(seed)
  const { below, chance, pick, some } = random
  const story = new Story(randomGraph(random), {
    max_iterations: below(4),
    on_limit: pick(["pause", "fail"]),
    settings: { budget: { tokens: 1 + below(20) } }
  })
  const world = { tree: "tree-0", edits: 0, mishaps: 6 }
  const sent = []
  let patience = 6

  for (let moves = 0; moves < 5000; moves++) {
    const { pause, status } = story.run
    const running = stepsThatAre(story.run, "running")
    expect(story.run.round).toBeLessThanOrEqual(maxIterations(story.run) + 1)

    if (isOver(story.run)) {
      if (status === "completed" || patience-- <= 0) return story
      const from = chance(0.3) && !story.run.commit ? pick(story.run.steps).id : undefined
      story.ask({ type: "retry", from })
      if (story.run.rewound !== undefined) world.tree = story.run.tree
    } else if (sent.length > 0 && chance(0.1)) {
      const again = pick(sent)
      expect(story.send(again).emitted(), "a result delivered twice").toEqual([])
    } else if (chance(0.015) && patience > 0) {
      patience--
      story.ask({ type: pick(["pause", "cancel"]) })
    } else if (running.length > 0 && (story.ready().length === 0 || chance(0.6))) {
      const step = pick(running)
      const usage = { input: 1, cached: 0, output: 0, usd: null }
      if (step.persona)
        story.send({
          type: "note",
          of: story.attempt(step.id),
          note: { type: "usage", backend: "b", usage, denied: [] }
        })
      sent.push({ type: "finish", of: story.attempt(step.id), outcome: randomOutcome(story, step, random, world) })
      story.later(below(50)).send(sent.at(-1))
    } else if (status === "paused") {
      if (pause === "approval") story.ask(chance(0.9) ? { type: "approve" } : { type: "reject", action: "fail" })
      else if (chance(0.5) || story.try({ type: "override", reason: "Known" }, { source: "operator" })) {
        if (chance(0.1)) world.tree = `tree-${++world.edits}`
        story.ask({ type: pause === "limit" && patience-- <= 0 ? "cancel" : "resume", tree: world.tree })
      }
    } else if (story.ready().length > 0) {
      story.send({
        type: "start",
        steps: [
          pick(story.ready()),
          ...some(
            story.run.steps.map(({ id }) => id),
            0.5
          )
        ]
      })
    } else {
      const deadline = nextDeadline(story.run, story.now)
      expect(deadline, "a live run with nothing to wait for").toBeDefined()
      story.now = deadline
    }
  }
  throw new Error("The run did not end")
}

const stories = Array.from({ length: SEEDS }, (_, seed) => {
  try {
    return play(seed)
  } catch (cause) {
    throw new Error(`Seed ${seed}: ${cause.message}`, { cause })
  }
})

const forEveryRun = (check) => stories.forEach((story, seed) => check(story, `seed ${seed}`))

it("ends every run, with no step left running", () =>
  forEveryRun(({ run }, seed) => expect([isOver(run), stepsThatAre(run, "running")], seed).toEqual([true, []])))

it("starts a step only when it is not running, its dependencies are done and its wait is over", () =>
  forEveryRun(({ events }, seed) => {
    let run = replay(events.slice(0, 1))
    for (const event of events.slice(1)) {
      const { payload, timestamp, type, version } = event
      const { steps } = run
      run = evolve(run, event)
      if (type !== "persona.started") continue
      const step = steps.find(({ id }) => id === payload.persona)
      const unmet = steps.filter(
        ({ id, status }) => step.after.includes(id) && status !== "passed" && status !== "skipped"
      )
      if (step.status === "running" || unmet.length > 0 || step.wait?.until > timestamp)
        expect.fail(`${seed}, event ${version}`)
    }
  }))

it("never starts a step again in the round in which it completed", () =>
  forEveryRun(({ events }, seed) => {
    const completed = new Set()
    for (const { payload, type } of events) {
      const key = `${payload.persona} in round ${payload.round}`
      if (type === "persona.started" && completed.has(key)) expect.fail(`${seed}: ${key}`)
      if (type === "persona.completed") completed.add(key)
    }
  }))

// Judged from the events alone, so that it does not share a mistake with `evolve`.
it("commits only a tree that every judge after the last editor has passed, or been overruled on", () =>
  forEveryRun(({ events, run }, seed) => {
    const commits = events.filter(({ type }) => type === "commit.created")
    expect(commits.length, seed).toBeLessThanOrEqual(1)
    if (commits.length === 0) return expect(run.status, seed).not.toBe("completed")
    const before = events.slice(0, commits[0].version)
    const { tree } = commits[0].payload
    expect(tree, seed).toBe(
      before.findLast(({ payload, type }) => type.startsWith("workspace.") && payload.tree).payload.tree
    )

    const lastEditor = run.steps.findLast(({ role }) => role === "edit").id
    const follows = (step) =>
      step.after.some((id) => id === lastEditor || follows(run.steps.find((other) => other.id === id)))
    for (const judge of run.steps.filter((step) => step.role === "judge" && follows(step))) {
      const said = before.findLast(
        ({ payload, type }) =>
          payload.persona === judge.id && /^(verdict.rendered|persona.failed|review.waived)$/.test(type)
      )
      if (said?.type === "persona.failed") expect(judge.optional, seed).toBe(true)
      else if (said?.type === "review.waived")
        expect(
          before
            .filter(({ payload, type }) => type === "review.overridden" && payload.personas.includes(judge.id))
            .map(({ payload }) => payload.tree),
          seed
        ).toContain(tree)
      else expect(said?.payload, `${seed}, ${judge.id}`).toMatchObject({ verdict: "pass", tree })
    }
  }))

it("replays, from stored JSON, to the live state", () => {
  const decode = Schema.decodeUnknownSync(Schema.fromJsonString(Schema.Array(RunEvent)))
  forEveryRun(({ events, run }, seed) => expect(replay(decode(JSON.stringify(events))), seed).toEqual(run))
})

it("covers added steps, retries, waits, adopted edits and limits on the way to a commit", () => {
  const committed = stories.filter(({ run }) => run.status === "completed")
  const kinds = [
    "steps.added",
    "workflow.retried",
    "persona.waiting",
    "workspace.adopted",
    "round.granted",
    "feedback.generated",
    "hint.approved",
    "persona.hinted",
    "review.waived",
    "workspace.rewound",
    "budget.granted"
  ]
  for (const kind of kinds) {
    expect(committed.filter(({ events }) => events.some(({ type }) => type === kind)).length, kind).toBeGreaterThan(50)
  }
})
