/** The operator over OpenAI's chat completions, with their tool calls. */
import type { ChatCompletionRequestMessage } from "@effect/ai-openai-compat/OpenAiClient"
import { Effect } from "effect"
import type { Message } from "../../domain/chat/history.ts"
import type { ProviderFailed } from "../../domain/memory/provider.ts"
import type { OperatorRequest, Reply } from "../../services/chat/OperatorModels.ts"
import type { Settings } from "../../services/system/Settings.ts"
import { complete } from "./httpChat.ts"
import type { ChatApi, Chosen } from "./providers.ts"

const onTheWire = (
  message: Message,
  receipts: OperatorRequest["receipts"]
): ReadonlyArray<ChatCompletionRequestMessage> => {
  if (message.role === "user" || message.calls.length === 0) return [{ role: message.role, content: message.text }]
  // Gemini may give no id, and Mistral takes only nine letters and digits.
  const idOf = (call: number): string => receipts.get(call)?.id || `c${String(call).padStart(8, "0")}`
  return [
    {
      role: "assistant",
      content: message.text || null,
      tool_calls: message.calls.map((call) => ({
        id: idOf(call.id),
        type: "function",
        function: { name: call.tool, arguments: JSON.stringify(call.arguments) },
        // Gemini refuses the next round without the thought signature that it put here.
        extra_content: receipts.get(call.id)?.extra
      }))
    },
    ...message.calls.map(({ id, result }) => ({ role: "tool" as const, tool_call_id: idOf(id), content: result }))
  ]
}

export const serverReply = (
  api: Chosen<ChatApi>,
  settings: Settings["Service"],
  { history, instructions, receipts, tools }: OperatorRequest
): Effect.Effect<Reply, ProviderFailed> =>
  complete(api, settings, {
    messages: [{ role: "system", content: instructions }, ...history.flatMap((each) => onTheWire(each, receipts))],
    tools: tools.map((tool) => ({ type: "function", function: tool }))
  }).pipe(
    Effect.map((message) => ({
      text: message?.content ?? message?.refusal ?? "",
      calls: (message?.tool_calls ?? []).map((call) => ({
        tool: call.function?.name ?? "",
        arguments: call.function?.arguments || "{}",
        receipt: { id: call.id ?? undefined, extra: call.extra_content ?? undefined }
      }))
    }))
  )
