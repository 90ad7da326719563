/** An OpenAI-compatible server on loopback whose embeddings come at once, so that only Rick's own work is timed. */
import { Schema } from "effect"
import assert from "node:assert/strict"
import { once } from "node:events"
import { createServer } from "node:http"
import { json } from "node:stream/consumers"
import { MODEL, vectorOf } from "./synthetic.ts"

const decodeRequest = Schema.decodeUnknownSync(Schema.Struct({ input: Schema.Array(Schema.String) }))

export const withModelServer = async <A>(use: (url: string) => Promise<A>): Promise<A> => {
  const server = createServer(async (request, response) => {
    const { input } = decodeRequest(await json(request))
    const data = input.map((text, index) => ({ object: "embedding", index, embedding: [...vectorOf(text)] }))
    response.setHeader("content-type", "application/json")
    response.end(JSON.stringify({ object: "list", model: MODEL, data, usage: { prompt_tokens: 0, total_tokens: 0 } }))
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  const address = server.address()
  assert.ok(address !== null && typeof address === "object")
  try {
    return await use(`http://127.0.0.1:${address.port}/v1`)
  } finally {
    server.close()
  }
}
