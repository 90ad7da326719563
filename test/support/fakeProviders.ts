// Model providers on loopback that hold callers to the documented keys, limits and parameters.
import { createHash } from "node:crypto"
import { once } from "node:events"
import { createServer } from "node:http"
import { json } from "node:stream/consumers"
import { isDeepStrictEqual } from "node:util"
import { onTestFinished } from "vitest"

/** Variables with the keys that the fakes accept. */
export const FAKE_KEYS = {
  OPENAI_API_KEY: "fake-openai-key",
  GOOGLE_API_KEY: "fake-google-key",
  MISTRAL_API_KEY: "fake-mistral-key",
  ANTHROPIC_API_KEY: "fake-anthropic-key",
  VOYAGE_API_KEY: "fake-voyage-key"
}

/** `baseline` is the similarity of texts with no word in common, which real models also have above zero. */
const FAKES = {
  openai: {
    chat: { key: "OPENAI_API_KEY", rejects: ["max_tokens", "temperature"] },
    embeddings: { key: "OPENAI_API_KEY", inputs: 2048, each: 8192, perCall: 300_000, baseline: 0.1 },
    widths: { "text-embedding-3-small": 1536, "text-embedding-3-large": 3072 }
  },
  google: {
    base: "/v1beta",
    chat: { key: "GOOGLE_API_KEY", path: "/openai", rejects: ["store", "user"] },
    embeddings: { key: "GOOGLE_API_KEY", inputs: 100, each: 8192, perCall: Infinity, baseline: 0.48 },
    widths: { "gemini-embedding-2": 3072, "gemini-embedding-001": 3072 }
  },
  mistral: {
    chat: { key: "MISTRAL_API_KEY", rejects: ["max_completion_tokens", "user", "seed"] },
    embeddings: {
      key: "MISTRAL_API_KEY",
      inputs: 512,
      each: 8192,
      perCall: 16_384,
      baseline: 0.54,
      rejects: ["dimensions", "user"]
    },
    widths: { "mistral-embed": 1024, "codestral-embed": 1536 }
  },
  // Anthropic's chat and Voyage's embeddings, since one `url` stands for both.
  anthropic: {
    chat: { key: "ANTHROPIC_API_KEY", rejects: ["temperature"] },
    embeddings: {
      key: "VOYAGE_API_KEY",
      inputs: 1000,
      each: 32_000,
      perCall: 120_000,
      baseline: 0.2,
      rejects: ["encoding_format", "dimensions"]
    },
    widths: { "voyage-4": 1024, "voyage-4-lite": 1024, "voyage-4-large": 1024, "voyage-code-4": 1024 }
  },
  compatible: {
    chat: {},
    embeddings: { inputs: Infinity, each: Infinity, perCall: Infinity, baseline: 0.2 },
    widths: { "nomic-embed-text": 768, embeddinggemma: 768, "all-minilm": 384 }
  }
}

const PREFIX = /^(task: search result \| query: |title: none \| text: |search_(query|document): )/

/** A harsh tokenizer: a token for every two ASCII characters, and for every byte of anything else. */
const tokensOf = (text) => Math.ceil(Buffer.byteLength(text) - text.replace(/\P{ASCII}/gu, "").length / 2) + 2

/** A unit vector that depends only on the words of `text`. */
export const bagOfWords = (text, width, baseline = 0) => {
  const counts = Array.from({ length: width - 1 }, () => 0)
  for (const word of text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [""])
    counts[createHash("sha1").update(word).digest().readUInt32BE() % counts.length]++
  const scale = Math.sqrt(1 - baseline) / Math.hypot(...counts)
  return [Math.sqrt(baseline), ...counts.map((count) => count * scale)]
}

export const cosine = (a, b) =>
  a.reduce((sum, value, index) => sum + value * b[index], 0) / (Math.hypot(...a) * Math.hypot(...b))

const complain = (name, status, message) => ({
  status,
  body: { mistral: { object: "error", message }, voyage: { detail: message } }[name] ?? { error: { message } }
})

const refusal = (name, api, given, body) => {
  if (api.key !== undefined && given !== FAKE_KEYS[api.key])
    return name === "google"
      ? complain(name, 400, "API key not valid. Please pass a valid API key.")
      : complain(name, 401, `Incorrect API key provided: ${given}`)
  const rejected = api.rejects?.find((parameter) => parameter in body)
  return rejected && complain(name, name === "mistral" ? 422 : 400, `Unsupported parameter: ${rejected}`)
}

const bearer = (headers) => headers.authorization?.replace(/^Bearer /, "")

const embed = (provider, { body, headers, model, texts }, limits) => {
  const name = provider === "anthropic" ? "voyage" : provider
  const { embeddings, widths } = FAKES[provider]
  const api = { ...embeddings, ...(model === "gemini-embedding-001" && { each: 2048 }), ...limits }
  const refused = refusal(name, api, name === "google" ? headers["x-goog-api-key"] : bearer(headers), body)
  if (refused) return refused
  if (widths[model] === undefined) return complain(name, 404, `The model ${model} does not exist.`)

  const tokens = texts.map(tokensOf)
  const total = tokens.reduce((sum, count) => sum + count, 0)
  const problem = [
    [texts.length === 0 || texts.includes(""), "An input cannot be empty."],
    [texts.some((text) => !text.isWellFormed()), "An input is not valid Unicode."],
    [texts.length > api.inputs, `At most ${api.inputs} inputs can be in one batch.`],
    [tokens.some((count) => count > api.each), `This model's maximum context length is ${api.each} tokens.`],
    [total > api.perCall, "Too many tokens overall, split into more batches."]
  ].find(([found]) => found)
  if (problem) return complain(name, 400, problem[1])

  const width = body.requests?.[0].outputDimensionality ?? body.dimensions ?? widths[model]
  const vectors = texts.map((text) => bagOfWords(text.replace(PREFIX, ""), width, api.baseline))
  // Google's shortened vectors are not of unit length.
  if (name === "google") return { body: { embeddings: vectors.map((all) => ({ values: all.map((x) => x / 2) })) } }
  // Reversed, so that a client which ignores `index` is found out.
  const data = vectors.map((embedding, index) => ({ object: "embedding", index, embedding })).toReversed()
  const usage = name === "voyage" ? { total_tokens: total } : { prompt_tokens: total, total_tokens: total }
  return { body: { object: "list", model, data, usage } }
}

const SIGNATURE = { google: { thought_signature: "c2lnbmVk" } }

/** Gemini gives no ids, and signs the first call of each round. */
const toolCall = (name, [tool, given], index, position) => ({
  id: name === "google" ? "" : `id${position}x${index}`.padEnd(9, "x"),
  type: "function",
  function: { name: tool, arguments: typeof given === "string" ? given : JSON.stringify(given) },
  ...(name === "google" && index === 0 && { extra_content: SIGNATURE })
})

const problemInHistory = (name, messages) => {
  if (!["user", "tool"].includes(messages.at(-1).role)) return "The last message must be the user's or a tool's."
  const asked = messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id))
  const answered = messages.flatMap(({ tool_call_id }) => tool_call_id ?? [])
  if (asked.includes("") || asked.join() !== answered.join()) return "Each tool call needs an id and one result."
  if (name === "mistral" && asked.some((id) => !/^[a-z\d]{9}$/i.test(id))) return "An id must be 9 letters or digits."
  if (name === "mistral" && messages.some(({ role }, at) => role === "user" && messages[at - 1]?.role === "tool"))
    return "Unexpected role 'user' after role 'tool'."
  const turn = messages.slice(messages.findLastIndex(({ role }) => role === "user"))
  const unsigned = ({ tool_calls }) => tool_calls && !isDeepStrictEqual(tool_calls[0].extra_content, SIGNATURE)
  return name === "google" && turn.some(unsigned) && "Function call is missing a thought_signature."
}

const chat = async (name, request, answer) => {
  const { body, headers, model, prompt } = request
  const refused = refusal(name, FAKES[name].chat, bearer(headers), body)
  if (refused) return refused
  const problem = problemInHistory(name, body.messages)
  if (problem)
    return name === "google" ? { status: 400, body: [complain(name, 400, problem).body] } : complain(name, 400, problem)
  const said = await answer(prompt, request)
  const message = { role: "assistant", content: said?.calls ? (said.text ?? null) : said }
  if (said?.calls)
    message.tool_calls = said.calls.map((call, index) => toolCall(name, call, index, body.messages.length))
  const choices = [{ index: 0, finish_reason: "stop", message }]
  return { body: { id: "chat-1", object: "chat.completion", created: 1, model, choices } }
}

const describe = (name, path, body) => {
  const { base = "/v1", chat } = FAKES[name]
  if (path === `${base}${chat.path ?? ""}/chat/completions`)
    return { kind: "chat", model: body.model, prompt: body.messages.map(({ content }) => content).join("\n") }
  if (name !== "google")
    return path === "/v1/embeddings" ? { kind: "embed", model: body.model, texts: [body.input].flat() } : {}
  const model = /^\/v1beta\/models\/([^/]+):batchEmbedContents$/.exec(path)?.[1]
  if (model === undefined || body.requests.some((request) => request.model !== `models/${model}`)) return {}
  // Several parts make one vector.
  const texts = body.requests.map(({ content }) => content.parts.map(({ text }) => text).join(" "))
  return { kind: "embed", model, texts }
}

/**
 * Starts the fake of `openai`, `google`, `mistral`, `anthropic` (with Voyage) or `compatible`, for one test.
 * `answer(prompt, request)` gives chat answers, as text or `{ text, calls: [[tool, arguments]] }`.
 * `limits` overrides `inputs`, `each` or `perCall`.
 */
export const fakeProvider = async (name, { answer = () => "An answer.", limits } = {}) => {
  /** Each has `path`, `headers`, `body`, `status` and `kind`, with `model` and `texts` or `prompt`. */
  const requests = []
  let failure

  const respond = (request) => {
    if (failure?.times > 0 && (failure.kind ?? request.kind) === request.kind) {
      failure.times--
      return { ...complain(name, failure.status, failure.message), ...failure }
    }
    if (request.kind === "embed") return embed(name, request, limits)
    return request.kind === "chat" ? chat(name, request, answer) : complain(name, 404, "No such path.")
  }

  const server = createServer(async (incoming, response) => {
    try {
      const { headers, url: path } = incoming
      const body = await json(incoming)
      const request = { path, headers, body, ...describe(name, path, body) }
      requests.push(request)
      const reply = await respond(request)
      if (reply.hang) return
      request.status = reply.status ?? 200
      response.writeHead(request.status, { "content-type": "application/json", ...reply.headers })
      response.end(typeof reply.body === "string" ? reply.body : JSON.stringify(reply.body))
    } catch (error) {
      response.writeHead(500).end(String(error))
    }
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  const stop = () => new Promise((resolve) => server.close(resolve).closeAllConnections())
  onTestFinished(stop)

  return {
    url: `http://127.0.0.1:${server.address().port}${FAKES[name].base ?? "/v1"}`,
    requests,
    /** Fails from now on, or `times` times. Takes `status`, `message` or `body`, `headers`, `hang` and one `kind`. */
    fail: (how = {}) => void (failure = { status: 500, message: "Something broke.", times: Infinity, ...how }),
    recover: () => void (failure = undefined),
    stop
  }
}
