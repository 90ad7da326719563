import { Result } from "effect"
import { expect, it } from "vitest"
import { without } from "../../../src/domain/workflow/graph.ts"
import { resolveWorkflow } from "../../../src/domain/workflow/resolve.ts"
import { DEV, handlers, planOf } from "../../support/story.ts"

it.each([
  [{}, /no steps/],
  [{ a: { uses: "task", after: ["b"] }, b: { uses: "task", after: ["a"] } }, /cycle: a > b > a/],
  [{ task: { after: ["task"] } }, /cycle: task > task/],
  [{ ...DEV, qa: { after: ["develper"] } }, /"qa" names "develper".*Did you mean "developer"/],
  [
    { ...DEV, qa: { after: ["developer"], feedback_to: "reviewer" } },
    /"qa" gives feedback to "reviewer", which does not come before/
  ],
  [{ ...DEV, revewer: {} }, /no handler named "revewer". Did you mean "reviewer"/],
  [{ constructor: {} }, /no handler named "constructor"/],
  [{ "a b": { uses: "task" } }, /needs a name/],
  [{ developer: {} }, /needs a "workspace" step/],
  [{ ...DEV, docs: { uses: "developer", after: ["developer"] } }, /could run while "docs" edits/],
  [{ ...DEV, late: { run: "true", after: ["committer"], feedback_to: "developer" } }, /judges after the commit/],
  [{ ...DEV, again: { uses: "committer", after: ["committer"] } }, /second committer/],
  [{ task: { uses: "task", run: "true" } }, /both `run` and `uses`/],
  [{ task: { uses: "task", persona: "x" } }, /runs no agent/]
])("refuses %j", (steps, message) => {
  expect(Result.getOrThrow(Result.flip(resolveWorkflow({ id: "x", steps }, handlers))).message).toMatch(message)
})

it("works out each step's handler and role", () => {
  const { steps } = planOf({
    workspace: {},
    plan: { after: ["workspace"], persona: "planner" },
    developer: { after: ["plan"], persona: "writer" },
    style: { after: ["developer"], persona: "critic", feedback_to: "developer" },
    links: { after: ["developer"], run: "true", feedback_to: "developer" }
  }).workflow
  expect(steps.slice(1).map(({ persona, role, uses }) => [uses, role, persona])).toEqual([
    ["persona", "plain", "planner"],
    ["developer", "edit", "writer"],
    ["persona", "judge", "critic"],
    ["run", "judge", undefined]
  ])
})

it("rewires the dependants of a step that is taken out", () => {
  const steps = without(planOf(DEV).workflow.steps, ({ role }) => role === "judge")
  expect(steps.at(-1)).toMatchObject({ id: "committer", after: ["developer"] })
})

it("rewires through layers that are taken out, without following each of their paths", () => {
  const layer = (depth) => (depth < 0 ? ["first"] : [`left${depth}`, `right${depth}`])
  const middle = Array.from({ length: 40 }, (_, depth) => layer(depth).map((id) => ({ id, after: layer(depth - 1) })))
  const steps = [{ id: "first", after: [] }, ...middle.flat(), { id: "last", after: layer(39) }]
  expect(without(steps, ({ id }) => /\d/.test(id)).at(-1)).toEqual({ id: "last", after: ["first"] })
})
