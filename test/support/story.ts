// The pure decider, told as a story: a run, the commands that it is given, and the events that follow.
import { Result } from "effect"
import { decide, request } from "../../src/domain/run/decide.ts"
import { attemptOf } from "../../src/domain/run/facts.ts"
import { ready } from "../../src/domain/run/ready.ts"
import { stepOf } from "../../src/domain/run/run.ts"
import { mergeSettings } from "../../src/domain/settings/settings.ts"
import { resolveWorkflow } from "../../src/domain/workflow/resolve.ts"

export const handlers = new Map(
  Object.entries({
    workspace: { role: "plain" },
    developer: { hint: true, role: "edit", persona: "developer", needs: "workspace" },
    reviewer: { role: "judge", persona: "reviewer" },
    qa: { role: "judge", persona: "qa" },
    persona: { persona: "reviewer" },
    run: {},
    task: { hint: true },
    committer: { role: "commit" }
  })
)

export const DEV = {
  workspace: {},
  developer: { after: ["workspace"] },
  reviewer: { after: ["developer"], feedback_to: "developer" },
  qa: { after: ["developer"], feedback_to: "developer" },
  committer: { after: ["reviewer", "qa"] }
}

export const planOf = (steps, { settings = {}, key, ticket, ...workflow } = {}) => ({
  prompt: "Do it",
  workflow: Result.getOrThrowWith(
    resolveWorkflow({ id: "test", steps, ...workflow }, handlers),
    ({ message }) => new Error(message)
  ),
  settings: mergeSettings("", {}, settings),
  repo: { path: "/repo", git_dir: "/repo/.git", base: "base", base_tree: "tree-0" },
  notes: [],
  key,
  ticket
})

export const verdict = (word) => ({ verdict: word, summary: word, findings: [] })

export class Story {
  commands = 0
  now = "2030-01-01T00:00:00.000Z"

  constructor(steps = DEV, { id = "run", ...options } = {}) {
    const { events, run } = request(id, planOf(steps, options), { id, source: "operator", now: this.now })
    this.run = run
    this.events = [...events]
    this.last = events
  }

  /** Returns the refusal, if there is one. */
  try(command, { id = `command-${this.commands++}`, source = "dispatcher" } = {}) {
    const decision = decide(this.run, command, { id, source, now: this.now })
    this.last = []
    if (Result.isFailure(decision)) return decision.failure.message
    this.run = decision.success.run
    this.last = decision.success.events
    this.events.push(...this.last)
    return undefined
  }

  send(command, cause) {
    const refusal = this.try(command, cause)
    if (refusal) throw new Error(refusal)
    return this
  }

  ask = (command, id) => this.send(command, { source: "operator", id })
  ready = () => ready(this.run, this.now).map((step) => step.id)
  step = (id) => stepOf(this.run, id)
  attempt = (id) => attemptOf(this.step(id))
  emitted = () => this.last.map((event) => event.type)
  start = () => this.send({ type: "start", steps: this.ready() })
  end = (id, outcome, of = this.attempt(id)) => this.send({ type: "finish", of, outcome })
  complete = (id, result = {}, of) => this.end(id, { type: "completed", summary: "", ...result }, of)
  judge = (id, word, of) => this.complete(id, { verdict: verdict(word) }, of)

  /** Up to the moment at which the judges of the first round are running. */
  developed = (tree = "tree-1") =>
    this.start()
      .complete("workspace", { workspace: "/work", tree: "tree-0" })
      .start()
      .complete("developer", { tree })
      .start()

  later(millis) {
    this.now = new Date(Date.parse(this.now) + millis).toISOString()
    return this
  }
}
