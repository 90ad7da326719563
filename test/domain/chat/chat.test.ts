import { expect, it } from "vitest"
import { completions, parseCommand } from "../../../src/domain/chat/commands.ts"
import { advance, append, applyUpdate, EMPTY, updateBetween } from "../../../src/domain/chat/conversation.ts"
import { BUDGET, historyOf } from "../../../src/domain/chat/history.ts"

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
