import { expect, it } from "vitest"
import { completions, parseCommand } from "../../../src/domain/chat/commands.ts"
import { advance, append, applyUpdate, EMPTY, updateBetween } from "../../../src/domain/chat/conversation.ts"
import { gistOf } from "../../../src/domain/chat/gist.ts"
import { BUDGET, historyOf } from "../../../src/domain/chat/history.ts"
import { runIdsIn, splitAtRuns } from "../../../src/domain/chat/runIds.ts"

const call = (round, result = "") => ({ kind: "call", round, tool: "t", arguments: {}, state: "done", result })

it.each(["/cancel 1a2b too slow", ' /Cancel  "1a2b"\ntoo slow ', "/cancel http://localhost:1/#/runs/1a2b too slow"])(
  "reads %j as it was meant",
  (text) => expect(parseCommand(text).arguments).toEqual({ workflow_id: "1a2b", action: "cancel", reason: "too slow" })
)

it("helps with a command that is wrong or half typed, and leaves a path alone", () => {
  expect(parseCommand("/staus").message).toContain('Did you mean "/status"?')
  expect(parseCommand("/guide 1a2b").message).toContain("/guide RUN TEXT")
  expect(parseCommand("/src/app.ts is broken")).toBeUndefined()
  expect(completions("/St").map(({ name }) => name)).toEqual(["status", "stop"])
})

it("sends only what changed, and shows nothing twice", () => {
  const before = [{ kind: "user", text: "Hi" }, call(2)].reduce(append, EMPTY)
  const after = advance(before, 2, "failed", "No")
  const update = updateBetween(before, after)
  expect(update.entries).toHaveLength(1)
  expect([update, update].reduce(applyUpdate, before.entries)).toEqual(after.entries)
  expect(applyUpdate(after.entries, updateBetween(after, { ...after, entries: [] }))).toEqual([])
})

it("fits a turn of large results into the budget", () => {
  const calls = Array.from({ length: 40 }, (_, round) => call(round, "x".repeat(60_000)))
  const history = historyOf([{ kind: "user", text: "Hi" }, ...calls].reduce(append, EMPTY).entries)
  expect(history).toHaveLength(41)
  expect(JSON.stringify(history).length).toBeLessThan(BUDGET.history)
})

it("links a run's id, whole or short, and no other id", () => {
  const [run, session] = ["1a2b3c4d", "9f8e7d6c"].map((start) => `${start}-0000-4000-8000-000000000000`)
  const result = JSON.stringify({ status: { workflow_id: run, status: "paused" }, session })
  const parts = splitAtRuns(`${run}, 1a2b3c4d and ${session}`, runIdsIn([call(1, result)]))
  expect(parts.filter((part) => part.run === run).map(({ text }) => text)).toEqual([run, "1a2b3c4d"])
  expect(parts.filter((part) => part.run)).toHaveLength(2)
  expect([gistOf(result).runs[0].status, gistOf(result.slice(1))]).toEqual(["paused", undefined])
})
