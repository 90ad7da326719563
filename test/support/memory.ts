// Memory in this process, on real SQLite, with an embedder that counts words instead of loading a model.
import { Effect, Exit, Layer, Scope, Stream } from "effect"
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { DatabaseSync } from "node:sqlite"
import { inflateRawSync } from "node:zlib"
import { onTestFinished } from "vitest"
import { startMemory } from "../../src/app/memory.ts"
import * as Models from "../../src/layers/models/Models.ts"
import { ChatModel } from "../../src/services/memory/ChatModel.ts"
import { EmbeddingProvider } from "../../src/services/memory/EmbeddingProvider.ts"
import { Environment } from "../../src/services/system/Environment.ts"
import { environmentIn } from "./engine.ts"
import { bagOfWords } from "./fakeProviders.ts"
import { makeRepo, scratch, writeFiles } from "./scratch.ts"

const embed = (texts) => Effect.succeed(texts.map((text) => Float32Array.from(bagOfWords(text, 1024))))

const wordCounter = Layer.mergeAll(
  Layer.succeed(EmbeddingProvider, { model: "words", hosted: false, batch: 50, unrelatedBelow: 0.35, embed }),
  Layer.succeed(ChatModel, { chat: undefined })
)

/** Each operation is a method that returns a promise; a stream gives an array. Hosted providers are the real clients. */
export const openMemory = async ({ variables, files = {} } = {}) => {
  const root = scratch()
  const project = makeRepo(join(root, "project"), files)
  const scope = Scope.makeUnsafe()
  onTestFinished(() => Effect.runPromise(Scope.close(scope, Exit.void)))
  const environment = environmentIn(root, { SIMPLE_RICK_QUEUE_THROTTLE_MS: "0", ...variables })
  const operations = await startMemory((choice) => (choice.name === "local" ? wordCounter : Models.layer(choice))).pipe(
    Effect.provideService(Environment, environment),
    Scope.provide(scope),
    Effect.runPromise
  )
  const run = (result) => Effect.runPromise(Stream.isStream(result) ? Stream.runCollect(result) : result)
  const memory = Object.fromEntries(
    Object.entries(operations).map(([name, operation]) => [name, (payload) => run(operation({ project, ...payload }))])
  )
  await memory.init({})
  let count = 0
  const began = Date.now() - 60_000

  return {
    ...memory,
    project,
    root,
    search: async (query, more) => (await memory.search({ query, limit: 10, ...more })).results,
    searchFully: (query) => memory.search({ query, limit: 10 }),
    decide: (decision, more) => memory.decide({ decision, rationale: "It is simpler", alternatives: [], ...more }),
    forget: (what) => memory.forget({ ids: [], ...what }),
    /** Spools turns as a hook would, a millisecond apart unless they have their own time. */
    hear: (session, ...turns) => {
      const lines = turns.map((turn) =>
        JSON.stringify({
          id: `turn-${++count}`,
          session,
          source: session.split(":")[0],
          at: began + count,
          text: "",
          ...turn
        })
      )
      writeFiles(project, { [`.simple-rick/spool/${String(count).padStart(9, "0")}.jsonl`]: lines.join("\n") })
    },
    importLines: async (...lines) => {
      writeFiles(root, {
        "lines.jsonl": lines.map((line) => (typeof line === "string" ? line : JSON.stringify(line))).join("\n")
      })
      const progress = await memory.import({ file: join(root, "lines.jsonl") })
      return { added: progress.at(-1).added, malformed: progress.flatMap(({ malformed }) => malformed) }
    }
  }
}

/** They are compressed, so the file's bytes do not show their words. */
const rawTurns = (project) => {
  const database = new DatabaseSync(join(project, ".simple-rick/simple-rick.db"), { readOnly: true })
  const rows = database.prepare("SELECT body FROM turns").all()
  database.close()
  return rows.map(({ body }) => inflateRawSync(body)).join()
}

/** Every byte of a project's memory. */
export const onDisk = (project) =>
  rawTurns(project) +
  readdirSync(join(project, ".simple-rick"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"))
    .join()

export const prompt = (text) => ({ kind: "prompt", text })
export const reply = (text) => ({ kind: "reply", text })
export const ran = (command, text = "ok") => ({ kind: "command", command, text, failed: false })
export const failed = (command, text) => ({ kind: "command", command, text, failed: true })
export const edited = (file, text = "-old\n+new") => ({ kind: "edit", files: [file], text })
