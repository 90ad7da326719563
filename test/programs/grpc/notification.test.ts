import * as NodeServices from "@effect/platform-node/NodeServices"
import { it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { expect } from "vitest"
import * as SqliteEventStore from "../../../src/layers/store/SqliteEventStore.ts"
import { notification } from "../../../src/programs/grpc/notification.ts"
import { EventStore } from "../../../src/services/run/EventStore.ts"
import { DEV, Story } from "../../support/story.ts"

it.live("gives the end of a failed step's log, however many pieces that came in", () =>
  Effect.gen(function* () {
    const store = yield* EventStore
    const story = new Story(DEV).developed().judge("qa", "fail")
    const { attempt, round } = story.step("qa")
    const lines = Array.from({ length: 1010 }, (_, index) => `line ${index}`)
    yield* store.append(story)
    yield* store.appendTexts(
      "run",
      lines.map((text) => ({ step: "qa", round, attempt, kind: "log", text }))
    )
    const { value } = yield* notification(store, "run", story.run.version)
    expect(value.phases.find(({ phase }) => phase === "qa").stderr).toBe(lines.join("\n").slice(-4000))
  }).pipe(Effect.provide(Layer.provide(SqliteEventStore.layer(":memory:"), NodeServices.layer)))
)
