/** The server's Prometheus metrics. Counters follow the bus from the start of the process, and gauges are read when asked. */
import { Context, Effect, Metric, Queue, type Scope, Struct } from "effect"
import * as PrometheusMetrics from "effect/observability/PrometheusMetrics"
import type { Refused, StoreFailed } from "../../domain/errors.ts"
import type { Decision } from "../../domain/run/decide.ts"
import { historyEntry } from "../../domain/run/history.ts"
import { ready } from "../../domain/run/ready.ts"
import { stepOf, stepsThatAre } from "../../domain/run/run.ts"
import { StatusName } from "../../domain/run/status.ts"
import { EventBus } from "../../services/run/EventBus.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { Placement } from "../../services/run/Placement.ts"
import { Workflows } from "../../services/run/Workflows.ts"
import { isoNow } from "../../services/system/now.ts"

export type Scrape = Effect.Effect<string, Refused | StoreFailed>

/** Users name handlers and backends. Past this many of either, the rest count as "other". */
const MOST_NAMES = 50

const gauge = (name: string, description: string): Metric.Gauge<number> => Metric.gauge(name, { description })
const counter = (name: string, description: string): Metric.Counter<number> =>
  Metric.counter(name, { description, incremental: true })

const METRICS = {
  runs: gauge("rick_runs", "Runs in the store, by status."),
  running: gauge("rick_steps_running", "Steps at work."),
  queued: gauge("rick_steps_queued", "Steps that could start, and wait for their turn."),
  letters: gauge("rick_dead_letters", "Deliveries that failed and have not been replayed."),
  resident: gauge("process_resident_memory_bytes", "Resident memory of the server."),
  heap: gauge("nodejs_heap_size_used_bytes", "JavaScript heap in use."),
  steps: Metric.histogram("rick_step_duration_seconds", {
    description: "Attempts of steps that have ended, by handler and outcome.",
    boundaries: [0.1, 1, 5, 15, 60, 180, 600, 1800, Infinity]
  }),
  tokens: counter("rick_tokens_total", "Tokens that agents used, by backend and kind."),
  cost: counter("rick_cost_usd_total", "What agents cost, where their backend says.")
}

const bounded = (): ((name: string) => string) => {
  const names = new Set<string>()
  return (name) => (names.has(name) || (names.size < MOST_NAMES && names.add(name)) ? name : "other")
}

export const metrics: Effect.Effect<Scrape, never, EventBus | EventStore | Workflows | Scope.Scope> = Effect.gen(
  function* () {
    const store = yield* EventStore
    const workflows = yield* Workflows
    const placement = yield* Placement
    const registry = Context.make(Metric.MetricRegistry, new Map())
    const [handlerName, backendName] = [bounded(), bounded()]

    const update = (name: keyof typeof METRICS, value: number, labels: Record<string, string> = {}): void =>
      Metric.withAttributes<number, unknown>(METRICS[name], labels).updateUnsafe(value, registry)

    const count = ({ events, run }: Decision): void => {
      // Every node hears of every run, and a sum over the nodes must count it once.
      if (!placement.isHere(run.id)) return
      for (const found of events.map(historyEntry)) {
        if (found?.model === "timeline") {
          const { duration_ms, outcome, persona } = found.entry
          const handler = handlerName(stepOf(run, persona)?.uses ?? persona)
          update("steps", Math.max(0, duration_ms) / 1000, { handler, outcome })
        } else if (found?.model === "tokens") {
          const { usage } = found.entry
          const backend = backendName(found.entry.backend)
          for (const [kind, tokens] of Object.entries(Struct.omit(usage, ["usd"])))
            update("tokens", tokens, { backend, kind })
          update("cost", usage.usd ?? 0, { backend })
        }
      }
    }
    const published = yield* (yield* EventBus).subscribe()
    yield* Effect.forkScoped(Effect.forever(Effect.map(Queue.takeAll(published), (heard) => heard.forEach(count))))

    return Effect.gen(function* () {
      const { deadLetters, runs } = yield* store.upkeep.census
      const live = yield* Effect.forEach((yield* store.liveRuns).filter(placement.isHere), workflows.get)
      const now = yield* isoNow
      const { heapUsed, rss } = process.memoryUsage()
      for (const status of StatusName.literals)
        update("runs", runs.find((each) => each.status === status)?.count ?? 0, { status })
      update("running", live.flatMap((run) => stepsThatAre(run, "running")).length)
      update("queued", live.flatMap((run) => ready(run, now)).length)
      update("letters", deadLetters)
      update("resident", rss)
      update("heap", heapUsed)
      return PrometheusMetrics.formatUnsafe(registry)
    })
  }
)
