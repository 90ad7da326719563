/** Looks for patterns that have not been reported before, and has a chat model validate them where there is one. */
import { Clock, Effect } from "effect"
import type { InsightMode } from "../../domain/api/memory.ts"
import type { Kind } from "../../domain/memory/chunk.ts"
import { idOf } from "../../domain/memory/classify.ts"
import { CAUSAL, chainPatterns, deepPatterns, type Pattern, semanticPatterns } from "../../domain/memory/insights.ts"
import { readValidations, validationPrompt } from "../../domain/memory/prompts.ts"
import { ChatModel } from "../../services/memory/ChatModel.ts"
import { MemoryStore } from "../../services/memory/MemoryStore.ts"
import { Recorder } from "../../services/memory/Recorder.ts"
import { complete } from "./calls.ts"

const WORK: ReadonlyArray<Kind> = ["episode", "commit", "note", "learning"]
const LOOKED_AT = 2000
const PER_MODE = 4

const patternsIn = Effect.fnUntraced(function* (mode: Pattern["mode"], now: number) {
  const store = yield* MemoryStore
  if (mode === "deep")
    return deepPatterns((yield* Effect.forEach(WORK, (kind) => store.chunks.top(kind, "at", LOOKED_AT))).flat(), now)
  const edges = yield* store.edges.related(mode === "semantic" ? ["similar"] : CAUSAL, LOOKED_AT)
  const ends = yield* store.chunks.get([...new Set(edges.flatMap(({ from, to }) => [from, to]))])
  // An insight is never evidence for another.
  const insights = new Set(ends.filter(({ kind }) => kind === "insight").map(({ id }) => id))
  const usable = edges.filter(({ from, to }) => !insights.has(from) && !insights.has(to))
  return (mode === "semantic" ? semanticPatterns : chainPatterns)(
    usable,
    new Map(ends.map((chunk) => [chunk.id, chunk]))
  )
})

export const insights = Effect.fnUntraced(function* (mode: typeof InsightMode.Type) {
  const store = yield* MemoryStore
  const recorder = yield* Recorder
  const { chat } = yield* ChatModel
  const now = yield* Clock.currentTimeMillis
  const patterns: Array<Pattern & { readonly id: string }> = []
  for (const each of mode === "all" ? (["deep", "semantic", "chains"] as const) : [mode]) {
    const all = (yield* patternsIn(each, now)).map((pattern) => ({ ...pattern, id: idOf(`insight:${pattern.key}`) }))
    const reported = new Set((yield* store.chunks.get(all.map(({ id }) => id))).map(({ id }) => id))
    patterns.push(...all.filter(({ id }) => !reported.has(id)).slice(0, PER_MODE))
  }
  if (patterns.length === 0)
    return { insights: [], note: "There is nothing new. Earlier insights can be found by search." }

  const evidence = yield* store.chunks.get([...new Set(patterns.flatMap((pattern) => pattern.evidence.slice(0, 3)))])
  const validations =
    chat &&
    (yield* complete(chat, validationPrompt(patterns, evidence)).pipe(
      Effect.timeout("35 seconds"),
      Effect.map(readValidations),
      Effect.catchTag(["ProviderFailed", "TimeoutError"], (error) =>
        Effect.as(Effect.logWarning(error.message), undefined)
      )
    ))
  const judged = patterns.map((pattern, index) => ({
    ...pattern,
    valid: validations?.find((each) => each.pattern === index + 1)?.valid
  }))

  // One that the model rejects is kept out of sight, so that it is not proposed again.
  yield* store.transaction(
    Effect.andThen(
      recorder.remember(
        judged.map(({ id, key, text, valid }) => ({
          ...{ id, key, kind: "insight", at: now, source: "insights" },
          text: valid ? text : `${text} (unvalidated)`,
          state: valid === false ? "resolved" : "active",
          weight: valid ? 0.6 : 0.2
        }))
      ),
      store.edges.add(
        judged.flatMap(({ evidence: ids, id }) => ids.map((to) => ({ from: id, to, relation: "evidence" })))
      )
    )
  )
  const kept = judged.filter(({ valid }) => valid !== false)
  return {
    insights: kept.map((each) => ({
      id: each.id,
      mode: each.mode,
      text: each.text,
      evidence: each.evidence,
      validated: each.valid === true
    })),
    note: validations ? undefined : "No chat model has validated these, so check each against its evidence."
  }
})
