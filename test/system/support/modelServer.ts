// A program that speaks the agents' model APIs on loopback, and asks its parent process what to reply.
import { randomUUID } from "node:crypto"
import { createServer } from "node:http"
import { json } from "node:stream/consumers"
import { chatCompletions, generateContent, responses } from "./modelDialects.ts"

const waiting = new Map()
process.on("message", ({ id, reply }) => waiting.get(id)(reply)).on("disconnect", () => process.exit())

const ask = (body, path) =>
  new Promise((resolve) => {
    const id = randomUUID()
    waiting.set(id, resolve)
    process.send({ id, body, path })
  })

const eventsOf = ({ input, text, tool, usage }, model) => [
  {
    type: "message_start",
    message: {
      id: `msg_${randomUUID()}`,
      type: "message",
      role: "assistant",
      model,
      content: [],
      usage: { ...usage, output_tokens: 1 }
    }
  },
  {
    type: "content_block_start",
    index: 0,
    content_block: tool
      ? { type: "tool_use", id: `toolu_${randomUUID()}`, name: tool, input: {} }
      : { type: "text", text: "" }
  },
  {
    type: "content_block_delta",
    index: 0,
    delta: tool ? { type: "input_json_delta", partial_json: JSON.stringify(input) } : { type: "text_delta", text }
  },
  { type: "content_block_stop", index: 0 },
  { type: "message_delta", delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage },
  { type: "message_stop" }
]

/** By the last word of the request's path. */
const DIALECTS = {
  messages: eventsOf,
  responses,
  completions: chatCompletions,
  streamGenerateContent: generateContent
}

const server = createServer(async (request, response) => {
  const dialect = DIALECTS[/(\w+)(\?|$)/.exec(request.url)?.[1]]
  if (request.method !== "POST" || !dialect) return void response.writeHead(404).end()
  const body = await json(request)
  const reply = await ask(body, request.url)
  if (reply.error) {
    response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers })
    return void response.end(JSON.stringify({ type: "error", error: reply.error }))
  }
  response.writeHead(200, { "content-type": "text/event-stream" })
  for (const event of dialect(reply, body.model))
    response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`)
  response.end()
})
server.listen(0, "127.0.0.1", () => process.send({ port: server.address().port }))
