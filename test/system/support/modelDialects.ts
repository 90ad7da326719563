// One reply, `{ text }` or `{ tool, input }`, as the streamed events of OpenAI's two APIs and of Google's.
import { randomUUID } from "node:crypto"

/** Every reply costs the same, in each API's own terms: 200 new tokens in, 800 cached, and 50 out, 10 of them thoughts. */
export const COST = { input: 200, cached: 800, output: 50 }

/** Codex calls `exec`, its tool for running JavaScript, with plain text instead of JSON. */
const responseItem = ({ input, text, tool }) =>
  tool === undefined
    ? { type: "message", role: "assistant", content: [{ type: "output_text", text }] }
    : typeof input === "string"
      ? { type: "custom_tool_call", call_id: `call_${randomUUID()}`, name: tool, input }
      : { type: "function_call", call_id: `call_${randomUUID()}`, name: tool, arguments: JSON.stringify(input) }

export const responses = (reply) => [
  { type: "response.created", response: { id: "resp_1" } },
  { type: "response.output_item.done", item: { id: `item_${randomUUID()}`, ...responseItem(reply) } },
  {
    type: "response.completed",
    response: {
      id: "resp_1",
      usage: {
        input_tokens: 1000,
        input_tokens_details: { cached_tokens: 800 },
        output_tokens: 50,
        output_tokens_details: { reasoning_tokens: 10 },
        total_tokens: 1050
      }
    }
  }
]

export const chatCompletions = ({ input, text, tool }) => {
  const call = { index: 0, id: `call_${randomUUID()}`, function: { name: tool, arguments: JSON.stringify(input) } }
  return [
    { choices: [{ index: 0, delta: { role: "assistant", ...(tool ? { tool_calls: [call] } : { content: text }) } }] },
    {
      choices: [{ index: 0, delta: {}, finish_reason: tool ? "tool_calls" : "stop" }],
      usage: {
        prompt_tokens: 1000,
        prompt_tokens_details: { cached_tokens: 800 },
        completion_tokens: 50,
        completion_tokens_details: { reasoning_tokens: 10 },
        total_tokens: 1050
      }
    }
  ]
}

export const generateContent = ({ input, text, tool }) => {
  const part = tool ? { functionCall: { name: tool, args: input } } : { text }
  return [
    {
      candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }],
      usageMetadata: {
        promptTokenCount: 1000,
        cachedContentTokenCount: 800,
        candidatesTokenCount: 40,
        thoughtsTokenCount: 10,
        totalTokenCount: 1050
      }
    }
  ]
}
