/**
 * Sends runs' spans to an OpenTelemetry collector.
 *
 * They are read from the log, from a stored position, so no run waits for the collector and a restart loses none. Their
 * ids follow from the run's, which Effect's tracer cannot do, so they go straight to its exporter.
 */
import { Config, ConfigProvider, Effect, Fiber, Latch, Layer, Option, Schema, type Scope } from "effect"
import type { HttpClient } from "effect/http"
import * as OtlpExporter from "effect/observability/OtlpExporter"
import * as OtlpResource from "effect/observability/OtlpResource"
import * as OtlpSerialization from "effect/observability/OtlpSerialization"
import type { OtlpSpan } from "effect/observability/OtlpTracer"
import { hash } from "node:crypto"
import type { StoreFailed } from "../../domain/errors.ts"
import { endsASpan, type Span, spansOf } from "../../domain/run/spans.ts"
import type { Variables } from "../../domain/settings/variables.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { nameOn, Placement } from "../../services/run/Placement.ts"
import { Environment } from "../../services/system/Environment.ts"

const INTERVAL = "2 seconds"
const LONGEST_SHUTDOWN = "2 seconds"
/** Under the 2,048 spans that the exporter queues. */
const PAGE = 1000
const INTERNAL = 1
const [UNSET, ERROR] = [0, 2] as const

const digest = (text: string, length: number): string => hash("sha256", text).slice(0, length)
const nanos = (time: string): string => `${Date.parse(time)}000000`

const toOtlp = (run: string, { attributes, end, hasFailed, key, name, parent, start }: Span): OtlpSpan => ({
  traceId: /^[\da-f-]{36}$/.test(run) ? run.replaceAll("-", "") : digest(run, 32),
  spanId: digest(`${run} ${key}`, 16),
  parentSpanId: parent && digest(`${run} ${parent}`, 16),
  name,
  kind: INTERNAL,
  startTimeUnixNano: nanos(start),
  endTimeUnixNano: nanos(end),
  attributes: OtlpResource.entriesToAttributes(
    Object.entries(attributes).filter(([, value]) => value !== undefined && value !== null)
  ),
  status: { code: hasFailed ? ERROR : UNSET },
  events: [],
  links: [],
  droppedAttributesCount: 0,
  droppedEventsCount: 0,
  droppedLinksCount: 0
})

const makeExporter = Effect.fnUntraced(function* (variables: Variables) {
  const nameOf = (setting: string): string =>
    `OTEL_EXPORTER_OTLP_${variables[`OTEL_EXPORTER_OTLP_TRACES_${setting}`] ? "TRACES_" : ""}${setting}`
  const read = (setting: string): string => variables[nameOf(setting)]?.trim() ?? ""
  // The value is never repeated, since it may hold a key.
  const wrong = (setting: string, right: string): Effect.Effect<never, string> =>
    Effect.fail(`${nameOf(setting)} must be ${right}`)

  const url = URL.parse(read("ENDPOINT"))
  if (url === null || !/^https?:$/.test(url.protocol) || url.username !== "" || url.password !== "")
    return yield* wrong("ENDPOINT", "a URL such as http://localhost:4318, with any login in the headers")
  if (!nameOf("ENDPOINT").includes("TRACES")) url.pathname = url.pathname.replace(/\/*$/, "/v1/traces")
  const protocol = read("PROTOCOL").toLowerCase() || "http/protobuf"
  if (protocol !== "http/protobuf" && protocol !== "http/json")
    return yield* wrong("PROTOCOL", "http/protobuf or http/json")
  const headers = yield* Config.Record(Schema.Trim, Schema.StringFromUriComponent, nameOf("HEADERS")).pipe(
    Config.withDefault(undefined),
    Effect.catch(() => wrong("HEADERS", "pairs of name=value, with commas between them"))
  )

  const { version } = yield* Environment
  const isNamed = variables.OTEL_SERVICE_NAME || variables.OTEL_RESOURCE_ATTRIBUTES?.includes("service.name=")
  const resource = yield* Effect.catchDefect(
    OtlpResource.fromConfig({ serviceName: isNamed ? undefined : "rick", serviceVersion: version }),
    () => Effect.fail("OTEL_RESOURCE_ATTRIBUTES must be pairs of name=value, with commas between them")
  )
  const serialization = yield* Effect.provide(
    OtlpSerialization.OtlpSerialization,
    protocol === "http/json" ? OtlpSerialization.layerJson : OtlpSerialization.layerProtobuf
  )
  const flusher = yield* Layer.build(OtlpExporter.layerFlusher)
  const { push } = yield* OtlpExporter.make({
    label: "traces",
    url: url.href,
    headers,
    compression: read("COMPRESSION").toLowerCase() === "gzip" ? "gzip" : "none",
    exportInterval: INTERVAL,
    maxBatchSize: PAGE,
    shutdownTimeout: 0,
    partialSuccess: serialization.partialSuccess,
    body: (spans) => [
      serialization.traces({
        resourceSpans: [{ resource, scopeSpans: [{ scope: { name: "rick", version }, spans }] }]
      }),
      Effect.void
    ]
  }).pipe(Effect.provideContext(flusher))
  return {
    push,
    flush: Effect.provideContext(
      OtlpExporter.Flusher.use(({ flush }) => flush),
      flusher
    )
  }
})

/** Goes on until the scope closes, and then sends what is left. A wrong setting is logged, and stops no run. */
export const sendTraces = Effect.fnUntraced(
  function* (
    variables: Variables
  ): Effect.fn.Return<void, string | StoreFailed, EventStore | Environment | HttpClient.HttpClient | Scope.Scope> {
    const store = yield* EventStore
    const name = nameOn(yield* Placement, "traces")
    const { flush, push } = yield* Effect.provideService(
      makeExporter(variables),
      ConfigProvider.ConfigProvider,
      ConfigProvider.fromEnv({ env: variables })
    )
    let cursor = yield* store.deliveries.position(name)

    const catchUp = Effect.gen(function* () {
      while (true) {
        const page = yield* store.events(undefined, { cursor, limit: PAGE, own: true })
        if (page.items.length === 0) return
        for (const [run, endings] of Map.groupBy(page.items.filter(endsASpan), (event) => event.correlation_id)) {
          const versions = new Set(endings.map(({ version }) => version))
          for (const span of spansOf(yield* store.stream(run))) if (versions.has(span.version)) push(toOtlp(run, span))
          yield* Effect.yieldNow
        }
        yield* flush
        yield* store.deliveries.advance(name, page.cursor)
        cursor = page.cursor
      }
    }).pipe(Effect.catch(({ message }) => Effect.logWarning(`Traces: ${message}`)))

    // The loop is asked to end, since interrupting it between sending a page and passing it would send that page twice.
    const stopping = yield* Latch.make()
    const sender = yield* Effect.forkScoped(
      Effect.gen(function* () {
        while (Option.isNone(yield* Effect.timeoutOption(stopping.await, INTERVAL))) yield* catchUp
        yield* catchUp
      })
    )
    yield* Effect.addFinalizer(() =>
      Effect.andThen(stopping.open, Effect.timeoutOption(Fiber.await(sender), LONGEST_SHUTDOWN))
    )
  },
  Effect.catch((error) =>
    Effect.logWarning(
      `No traces are sent. ${typeof error === "string" ? `${error}. Correct it, and restart the server.` : error.message}`
    )
  )
)
