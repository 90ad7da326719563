import { it } from "@effect/vitest"
import { Effect } from "effect"
import { TestClock } from "effect/testing"
import { expect } from "vitest"
import { redact } from "../../../src/domain/capture/redact.ts"
import { checkLog } from "../../../src/programs/steps/checkLog.ts"

/** What has been logged after each line, which come a second apart, and once the check is over. */
const printing = Effect.fnUntraced(function* (lines) {
  const logged = []
  const counts = []
  yield* Effect.scoped(
    Effect.gen(function* () {
      const printed = yield* checkLog((text) => Effect.sync(() => void logged.push(redact(text))))
      for (const line of lines) {
        yield* printed.add(line)
        yield* TestClock.adjust("1 second")
        counts.push(logged.length)
      }
      yield* printed.add("last")
    })
  )
  return { counts, logged }
})

it.effect("logs each line once, while the check runs", () =>
  Effect.gen(function* () {
    expect(yield* printing(["\u001b[32mone\u001b[0m", "two"])).toEqual({
      counts: [1, 2],
      logged: ["one", "two", "last"]
    })
  })
)

it.effect("holds back a secret that spans lines until it is whole", () =>
  Effect.gen(function* () {
    const body = "Ab1+".repeat(16)
    const key = [`-----BEGIN RSA ${"PRIVATE"} KEY-----`, body, body, `-----END RSA ${"PRIVATE"} KEY-----`]
    const { counts, logged } = yield* printing([
      ...key,
      "AWS_SECRET_ACCESS_KEY:",
      "Ab1x".repeat(10),
      ...key.slice(0, 2)
    ])
    expect(counts).toEqual([0, 0, 0, 1, 1, 2, 2, 2])
    expect(logged.join("\n")).not.toContain("Ab1")
    expect(logged.at(-1)).toContain("last")
  })
)
