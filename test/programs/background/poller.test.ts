import { expect, it } from "@effect/vitest"
import { Clock, Effect, Layer, Logger } from "effect"
import { TestClock } from "effect/testing"
import { NO_TRIGGERS } from "../../../src/domain/settings/triggers.ts"
import { TrackerFailed } from "../../../src/domain/tracker/failure.ts"
import { poller } from "../../../src/programs/background/triggers/poller.ts"
import { Settings } from "../../../src/services/system/Settings.ts"

it.effect("backs off while a service fails, waits out a rate limit, and outlives a defect", () =>
  Effect.gen(function* () {
    const down = new TrackerFailed({ kind: "transient", message: "Down" })
    const limited = new TrackerFailed({ kind: "limited", message: "Wait", until: new Date(30 * 60_000).toISOString() })
    const answers = [down, down, Effect.die("Broken"), Effect.void, limited]
    const minutes = []
    const poll = Effect.flatMap(
      Clock.currentTimeMillis,
      (now) => answers[minutes.push(now / 60_000) - 1] ?? Effect.void
    )
    const settings = Layer.mock(Settings, { triggers: Effect.succeed({ ...NO_TRIGGERS, ci_fix: true }) })
    yield* poller("GitHub", () => [poll]).pipe(Effect.provide([settings, Logger.layer([])]), Effect.forkChild)
    yield* TestClock.adjust("31 minutes")
    expect(minutes).toEqual([0, 2, 6, 14, 15, 30, 31])
  })
)
