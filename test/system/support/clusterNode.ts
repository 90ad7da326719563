// One node, with steps whose outside effect is a line in a file. On request it dies or freezes at the worst moment.
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Layer, Schema } from "effect"
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { joinCluster } from "../../../src/app/cluster.ts"
import { engine } from "../../../src/app/engine.ts"
import { EventStore } from "../../../src/services/run/EventStore.ts"
import { Workflows } from "../../../src/services/run/Workflows.ts"
import { Environment } from "../../../src/services/system/Environment.ts"

const { environment, fate, name, outside, url } = JSON.parse(process.argv[2])
const ledger = join(outside, "ledger")

let chances = 30
const meet = (signal) => {
  if (signal !== fate || --chances !== 0) return
  writeFileSync(join(outside, `${name}.fell`), "")
  process.kill(process.pid, signal)
}

const write = {
  name: "write",
  role: "plain",
  run: ({ once, run, step }) => {
    const line = `${run.id} ${step.id}\n`
    const find = Effect.sync(() => readFileSync(ledger, "utf8").includes(line) || undefined)
    const act = Effect.sync(() => {
      appendFileSync(ledger, line)
      // The effect has happened, and nobody knows.
      meet("SIGKILL")
      return true
    })
    return Effect.as(once(step.id, { result: Schema.Boolean, find, act }), {})
  }
}

const isOpen = Effect.repeat(
  Effect.delay(
    Effect.sync(() => existsSync(join(outside, "open"))),
    "500 millis"
  ),
  { until: (open) => open }
)
const gate = { name: "gate", role: "plain", run: () => Effect.as(isOpen, {}) }

/** The intent is stored, and the act is next. */
const freezing = Layer.effect(
  EventStore,
  Effect.map(EventStore, (store) => ({
    ...store,
    append: (decision, texts) =>
      Effect.map(store.append(decision, texts), () => {
        if (decision.events.some(({ type }) => type === "effect.intended")) meet("SIGSTOP")
      })
  }))
)

const steps = {
  first: { uses: "write" },
  gate: { after: ["first"] },
  last: { uses: "write", after: ["gate"] }
}

const serve = Effect.gen(function* () {
  const workflows = yield* Workflows
  process.on("message", (count) =>
    Effect.runPromise(
      Effect.forEach(Array.from({ length: count }), () => workflows.start({ prompt: "Write", dag: "ledger" }), {
        concurrency: "unbounded"
      })
    )
  )
  process.send("ready")
  return yield* Effect.never
})

await Effect.flatMap(joinCluster(url), ({ db, hosting }) =>
  Effect.provide(
    serve,
    engine({
      db,
      hosting: { ...hosting, store: Layer.provideMerge(freezing, hosting.store) },
      unattended: true,
      handlers: [write, gate],
      workflows: [{ id: "ledger", steps }]
    })
  )
).pipe(Effect.scoped, Effect.provide([Layer.succeed(Environment, environment), NodeServices.layer]), Effect.runPromise)
