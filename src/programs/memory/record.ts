/** A turn from any program, through `POST /api/record`. */
import { Clock, Effect, Predicate } from "effect"
import { randomUUID } from "node:crypto"
import type { RecordRequest } from "../../domain/api/memory.ts"
import { redact } from "../../domain/capture/redact.ts"
import type { Turn } from "../../domain/capture/turn.ts"
import { Refused } from "../../domain/errors.ts"
import { Project } from "../../services/memory/Project.ts"
import { Recorder } from "../../services/memory/Recorder.ts"

/** Each string as it is, not as JSON, whose escapes would hide a secret from redaction. */
const spelledOut = (value: unknown): string =>
  Predicate.isObjectKeyword(value)
    ? Object.entries(value)
        .map(
          ([key, each]) => `${key}: ${Predicate.isString(each) && !/\s/.test(each) ? `"${each}"` : spelledOut(each)}`
        )
        .join("\n")
    : String(value ?? "")

export const record = Effect.fnUntraced(function* ({
  content,
  role,
  session = "default",
  tool_input,
  tool_name
}: RecordRequest) {
  const { branch, commit } = yield* Project
  const command =
    Predicate.hasProperty(tool_input, "command") && Predicate.isString(tool_input.command)
      ? tool_input.command
      : undefined
  const text = [command === undefined ? spelledOut(tool_input) : "", content].filter(Boolean).join("\n")
  if (text.trim() === "" && command === undefined)
    return yield* new Refused({ message: "There is nothing to record. Send `content` or `tool_input`." })
  const spoken = /^(user|human)$/i.test(role.trim()) ? "prompt" : "reply"
  const turn: Turn = {
    id: randomUUID(),
    session: `api:${redact(session)}`,
    source: "api",
    at: yield* Clock.currentTimeMillis,
    kind: command !== undefined ? "command" : tool_name ? "tool" : spoken,
    text,
    tool: tool_name ? redact(tool_name) : undefined,
    command,
    failed: command === undefined ? undefined : /^Exit code:? [1-9]/im.test(text),
    branch,
    commit
  }
  yield* (yield* Recorder).record([turn])
  return { id: turn.id, session: turn.session }
})
