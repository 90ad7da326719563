/** Every call that leaves this machine or spends a quota goes through here, to be counted and capped. */
import { Clock, Effect } from "effect"
import { redact } from "../../domain/capture/redact.ts"
import type { StoreFailed } from "../../domain/errors.ts"
import { ProviderFailed } from "../../domain/memory/provider.ts"
import type { Chat } from "../../services/memory/ChatModel.ts"
import { EmbeddingProvider } from "../../services/memory/EmbeddingProvider.ts"
import { MemoryStore } from "../../services/memory/MemoryStore.ts"
import { Environment } from "../../services/system/Environment.ts"

const DAILY_CALLS = 1000

export const numberSetting = (name: string, otherwise: number): Effect.Effect<number, never, Environment> =>
  Effect.map(Environment, ({ variables }) =>
    /^\d+$/.test(variables[name]?.trim() ?? "") ? Number(variables[name]) : otherwise
  )

const today = Effect.map(Clock.currentTimeMillis, (now) => `calls:${new Date(now).toISOString().slice(0, 10)}`)

export const callsToday: Effect.Effect<number, StoreFailed, MemoryStore> = Effect.gen(function* () {
  return Number((yield* (yield* MemoryStore).get(yield* today)) ?? 0)
})

const spendCall = Effect.gen(function* () {
  const store = yield* MemoryStore
  const cap = yield* numberSetting("SIMPLE_RICK_DAILY_CALLS", DAILY_CALLS)
  const key = yield* today
  const spend = Effect.flatMap(callsToday, (calls) =>
    calls < cap ? Effect.as(store.set(key, String(calls + 1)), true) : Effect.succeed(false)
  )
  if (yield* store.transaction(spend)) return
  return yield* new ProviderFailed({
    message: `Today's ${cap} provider calls are spent. Wait until tomorrow (UTC), or raise SIMPLE_RICK_DAILY_CALLS.`
  })
})

type Call<A> = Effect.fn.Return<A, ProviderFailed | StoreFailed, MemoryStore | EmbeddingProvider | Environment>

/** Stored text is already redacted. A query is not. */
export const embed = Effect.fnUntraced(function* (
  texts: ReadonlyArray<string>,
  as: "query" | "document"
): Call<ReadonlyArray<Float32Array>> {
  const provider = yield* EmbeddingProvider
  if (provider.hosted) yield* spendCall
  return yield* provider.embed(as === "query" ? texts.map(redact) : texts, as)
})

export const complete = Effect.fnUntraced(function* (chat: Chat, prompt: string): Call<string> {
  yield* spendCall
  return redact(yield* chat.complete(redact(prompt)))
})
