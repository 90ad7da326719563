import { Effect, Fiber } from "effect"
import { TestClock } from "effect/testing"
import { describe, expect, it, vi } from "vitest"
import { bagOfWords, cosine, FAKE_KEYS, fakeProvider } from "../../support/fakeProviders.ts"
import { writeFiles } from "../../support/scratch.ts"
import { failureOf, modelsOf } from "./models.ts"

const OWN_MODELS = { embedding_model: "nomic-embed-text", chat_model: "qwen" }

const start = async (name, { choice = name === "compatible" ? OWN_MODELS : {}, variables, ...options } = {}) => {
  const fake = await fakeProvider(name, options)
  return { fake, ...(await modelsOf({ name, url: fake.url, ...choice }, variables)) }
}

describe.each([
  ["openai", "text-embedding-3-small", 1536, "gpt-6-luna"],
  ["google", "gemini-embedding-2", 768, "gemini-3.5-flash-lite"],
  ["mistral", "mistral-embed", 1024, "mistral-small-2603"],
  ["anthropic", "voyage-4-lite", 1024, "claude-haiku-5-5"],
  ["compatible", "nomic-embed-text", 768, "qwen"]
])("%s", (name, embeddingModel, width, chatModel) => {
  it("sends nothing until it is used, then embeds in order and chats", async () => {
    const { ask, embed, embedder, fake } = await start(name, { answer: (prompt) => `About ${prompt}` })
    expect(await embed([])).toEqual([])
    expect(fake.requests).toEqual([])

    const [tokens, bread] = await embed(["rotate the refresh token", "banana bread"])
    const [query] = await embed(["refresh token"], "query")
    expect(query).toHaveLength(width)
    expect(Math.hypot(...query)).toBeCloseTo(1)
    expect(cosine(query, tokens)).toBeGreaterThan(embedder.unrelatedBelow)
    expect(cosine(query, bread)).toBeLessThan(embedder.unrelatedBelow)
    expect(await ask("tokens")).toBe("About tokens")
    expect(fake.requests.map(({ model }) => model)).toEqual([embeddingModel, embeddingModel, chatModel])
    expect(embedder.model).toContain(embeddingModel)
  })

  it("keeps to the limits with empty, broken, huge and many texts", async () => {
    const { embed, fake } = await start(name)
    const huge = ["記憶".repeat(20_000), "😀".repeat(20_000), "{}();".repeat(20_000)]
    const texts = ["", " \n", "half \ud83d", ...huge, ...huge, ...Array.from({ length: 105 }, (_, n) => `note ${n}`)]
    expect(await embed(texts)).toHaveLength(texts.length)
    expect(fake.requests.filter(({ status }) => status !== 200)).toEqual([])
  })
})

describe.each([
  ["openai", "OPENAI_API_KEY", "OPENAI_API_KEY"],
  ["google", "GOOGLE_API_KEY", "GOOGLE_API_KEY"],
  ["mistral", "MISTRAL_API_KEY", "MISTRAL_API_KEY"],
  ["anthropic", "VOYAGE_API_KEY", "ANTHROPIC_API_KEY"]
])("the keys of %s", (name, embeddingKey, chatKey) => {
  it("are named when they are wrong, and never quoted", async () => {
    const variables = { [embeddingKey]: "wrong-secret", [chatKey]: "wrong-secret" }
    const { ask, embed, fake } = await start(name, { variables })
    const messages = [await failureOf(embed(["text"])), await failureOf(ask("text"))]
    expect(messages[0]).toContain(`Check ${embeddingKey}.`)
    expect(messages[1]).toContain(`Check ${chatKey}.`)
    expect(messages.join() + fake.requests.map(({ path }) => path)).not.toContain("wrong-secret")
  })
})

describe("keys and addresses", () => {
  it("names a missing key, and finds it once it is in the env file", async () => {
    const { embed, fake, root } = await start("mistral", { variables: {} })
    expect(await failureOf(embed(["text"]))).toContain("MISTRAL_API_KEY is not set")
    expect(fake.requests).toEqual([])
    writeFiles(root, { "config/env": `MISTRAL_API_KEY=${FAKE_KEYS.MISTRAL_API_KEY}\n` })
    expect(await embed(["text"])).toHaveLength(1)
  })

  it("takes a key out of any complaint", async () => {
    const { embed, fake } = await start("openai")
    fake.fail({ status: 403, message: `${FAKE_KEYS.OPENAI_API_KEY} may not use this model` })
    expect(await failureOf(embed(["text"]))).toContain("([REDACTED] may not use this model)")
  })

  it("does not quote a key that cannot be sent as a header", async () => {
    const { embed } = await start("google", { variables: { GOOGLE_API_KEY: "split\nsecret" } })
    expect(await failureOf(embed(["text"]))).not.toContain("secret")
  })

  it("honours OPENAI_BASE_URL, below the project's own URL", async () => {
    const shell = await fakeProvider("openai")
    const variables = { ...FAKE_KEYS, OPENAI_BASE_URL: `${shell.url}/` }
    await (await modelsOf({ name: "openai" }, variables)).embed(["to the shell's"])
    await (await start("openai", { variables })).embed(["to the project's"])
    expect(shell.requests.map(({ texts }) => texts)).toEqual([["to the shell's"]])
  })

  it("sends no key to a compatible server, and does not count one on this machine as hosted", async () => {
    const { ask, embed, embedder, fake } = await start("compatible")
    await embed(["text"])
    await ask("text")
    expect(fake.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined])
    expect(embedder.hosted).toBe(false)
    const elsewhere = await modelsOf({ name: "compatible", url: "https://models.invalid/v1", ...OWN_MODELS })
    expect(elsewhere.embedder).toMatchObject({ hosted: true, model: "compatible:models.invalid:nomic-embed-text" })
  })

  it("follows no redirect", async () => {
    const other = await fakeProvider("google")
    const { embed, fake } = await start("google")
    fake.fail({ status: 307, headers: { location: other.url } })
    expect(await failureOf(embed(["text"]))).toContain("answered 307")
    expect(other.requests).toEqual([])
  })

  it.each([
    [{ name: "local" }, undefined],
    [{ name: "agent" }, "agent"],
    [{ name: "anthropic", local_embeddings: true }, "anthropic:claude-haiku-5-5"],
    [{ name: "compatible", url: "https://models.invalid/v1" }, undefined]
  ])("embeds locally for %j", async (choice, chatModel) => {
    const { chat, embedder } = await modelsOf(choice, { ...FAKE_KEYS, VOYAGE_API_KEY: "" })
    expect(embedder).toMatchObject({ model: "local:minilm-l6-v2:128", hosted: false })
    expect(chat?.model).toBe(chatModel)
  })
})

describe("queries and documents", () => {
  const bodies = async (name, embedding_model) => {
    const { embed, fake } = await start(name, { choice: { embedding_model } })
    await embed(["x"], "query")
    await embed(["x"], "document")
    return fake.requests
  }

  it.each([
    ["google", "gemini-embedding-2", ["task: search result | query: x", "title: none | text: x"]],
    ["compatible", "embeddinggemma", ["task: search result | query: x", "title: none | text: x"]],
    ["compatible", "nomic-embed-text", ["search_query: x", "search_document: x"]],
    ["openai", "text-embedding-3-large", ["x", "x"]]
  ])("get the prefixes that %s's %s wants", async (name, model, expected) => {
    expect((await bodies(name, model)).flatMap(({ texts }) => texts)).toEqual(expected)
  })

  it("are told apart by a parameter for Voyage and Google's older model", async () => {
    expect((await bodies("anthropic", "voyage-code-4")).map(({ body }) => body.input_type)).toEqual([
      "query",
      "document"
    ])
    expect((await bodies("google", "gemini-embedding-001")).map(({ body }) => body.requests[0].taskType)).toEqual([
      "RETRIEVAL_QUERY",
      "RETRIEVAL_DOCUMENT"
    ])
  })
})

describe("trouble", () => {
  it.each(["mistral", "anthropic"])("splits what %s finds too large, and keeps the order", async (name) => {
    const { embed, fake } = await start(name, { limits: { inputs: 2, each: 200 } })
    const words = ["one", "two", "three", "four", "five"]
    const vectors = await embed(words.map((word) => `${word} `.repeat(word === "three" ? 400 : 1)))
    const nearest = (vector) => words.find((word) => cosine(vector, bagOfWords(word, 1024)) > 0.5)
    expect(vectors.map(nearest)).toEqual(words)
    expect(fake.requests[0].status).toBe(400)
  })

  it("gives up when the smallest request is still too large", async () => {
    const { embed, fake } = await start("openai")
    fake.fail({ status: 413 })
    expect(await failureOf(embed(Array.from({ length: 16 }, () => "short")))).toContain("answered 413")
    expect(fake.requests.map(({ texts }) => texts.length)).toEqual([16, 8, 4, 2, 1])
  })

  it("takes a short wait that the server asks for, twice at most", async () => {
    const { ask, embed, fake } = await start("google")
    fake.fail({ status: 429, headers: { "retry-after": "0" }, times: 2 })
    await embed(["text"])
    fake.fail({ status: 429, headers: { "retry-after": "0" } })
    await failureOf(ask("text"))
    expect(fake.requests.map(({ status }) => status)).toEqual([429, 429, 200, 429, 429, 429])
  })

  const answering = (...data) => ({ status: 200, body: { model: "m", data } })
  const vector = (index, width) => ({ index, embedding: bagOfWords("x", width) })

  it.each([
    ["a long wait", { status: 429, message: "Too many requests", headers: { "retry-after": "3600" } }, "limits"],
    ["a server error", { status: 503 }, "answered 503 (Something broke.). Try again later."],
    ["an unknown model", { status: 404 }, 'the model "text-embedding-3-small"'],
    ["a web page", { status: 200, body: "<html>" }, "cannot read"],
    ["too few vectors", answering(vector(0, 1536)), "1 vectors for 2 texts"],
    ["a repeated index", answering(vector(0, 1536), vector(0, 1536)), "an empty vector"],
    ["the wrong width", answering(vector(0, 8), vector(1, 8)), "8 numbers, not 1536"]
  ])("reports %s after one request", async (_, failure, message) => {
    const { embed, fake } = await start("openai")
    fake.fail(failure)
    expect(await failureOf(embed(["a", "b"]))).toContain(message)
    expect(fake.requests).toHaveLength(1)
    fake.recover()
    expect(await embed(["a", "b"])).toHaveLength(2)
  })

  it("notices when an unknown model changes its width", async () => {
    const { embed, fake } = await start("compatible")
    await embed(["a"])
    fake.fail(answering(vector(0, 384)))
    expect(await failureOf(embed(["a"]))).toContain("384 numbers, not 768")
  })

  it("reports an empty chat answer", async () => {
    const { ask } = await start("openai", { answer: () => null })
    expect(await failureOf(ask("text"))).toContain("empty answer")
  })

  it("reports a server that is down", async () => {
    const { ask, embed, fake } = await start("anthropic")
    await fake.stop()
    expect(await failureOf(embed(["text"]))).toMatch(/^Voyage at 127.0.0.1:\d+ cannot be reached/)
    expect(await failureOf(ask("text"))).toMatch(/^Anthropic at 127.0.0.1:\d+ cannot be reached/)
  })

  it("gives up on a server that never answers", async () => {
    const { embedder, fake } = await start("openai")
    fake.fail({ hang: true })
    const { message } = await Effect.gen(function* () {
      const query = yield* Effect.forkChild(Effect.flip(embedder.embed(["text"], "query")))
      yield* Effect.promise(() => vi.waitUntil(() => fake.requests.length > 0, { timeout: 30_000 }))
      yield* TestClock.adjust("15 seconds")
      return yield* Fiber.join(query)
    }).pipe(Effect.provide(TestClock.layer()), Effect.runPromise)
    expect(message).toContain("did not answer in 15s")
  })
})
