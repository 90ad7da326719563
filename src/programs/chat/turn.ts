/** A turn: the model's rounds of tool calls, and the one gate through which every call goes. */
import { Context, Effect, Option, Schema } from "effect"
import { Tool } from "effect/ai"
import { redact, redactedJson } from "../../domain/capture/redact.ts"
import { advance, append, type Call } from "../../domain/chat/conversation.ts"
import { BUDGET, historyOf, instructions } from "../../domain/chat/history.ts"
import { Refused } from "../../domain/errors.ts"
import { ProviderFailed } from "../../domain/memory/provider.ts"
import { clip, headline, plural } from "../../domain/text.ts"
import type { OperatorModel, Receipt, Reply, ToolDescription } from "../../services/chat/OperatorModels.ts"
import { checkCall, type CheckedCall, runCall } from "../tools/call.ts"
import { inputSchemaOf } from "../tools/inputSchema.ts"
import type { Tools } from "../tools/toolkit.ts"
import type { Session } from "./session.ts"

const CALLS_PER_ROUND = 8
const RESULT_SHOWN = 60_000

/** `rick_consult` changes nothing, but it spends money. */
const runsUnasked = (tool: Tool.Any): boolean =>
  Context.get(tool.annotations, Tool.Readonly) && tool.name !== "rick_consult"

/** String by string, since JSON's escapes would hide a secret from the rules. */
const parseObject = Schema.decodeUnknownOption(Schema.fromJsonString(Schema.JsonObject))

const describe = (tool: Tool.Any): ToolDescription => ({
  name: tool.name,
  description: Tool.getDescription(tool),
  parameters: inputSchemaOf(tool)
})

/** Nobody is asked to approve a call that cannot run. */
const check = Effect.fnUntraced(function* (tools: Tools, name: string, given: Schema.JsonObject | undefined) {
  if (given === undefined)
    return yield* new Refused({ message: "The arguments are not a JSON object. Write them again." })
  const call = yield* checkCall(tools, name, given)
  yield* Effect.mapError(
    Schema.decodeUnknownEffect(call.tool.parametersSchema)(call.arguments, { onExcessProperty: "error" }),
    ({ message }) => new Refused({ message: `Wrong arguments for ${name}: ${message}` })
  )
  return call
})

/** Shows the calls, then runs them in order, each exactly as shown. Returns their ids. */
export const runCalls = Effect.fnUntraced(function* (
  session: Session,
  tools: Tools,
  wanted: Reply["calls"]
): Effect.fn.Return<ReadonlyArray<number>> {
  const { next: round } = yield* session.current
  const shown = yield* Effect.forEach(wanted, (call) =>
    Effect.gen(function* () {
      const given = Option.getOrUndefined(
        Option.flatMap(Option.map(parseObject(call.arguments), redactedJson), parseObject)
      )
      // Providers refuse a history that holds a name with other characters.
      const tool = headline(redact(call.tool), 60).replace(/[^\w-]/g, "_") || "unnamed"
      const { next } = yield* session.change((now) =>
        append(now, { kind: "call", round, tool, arguments: given ?? {}, state: "queued", result: "" })
      )
      return { id: next - 1, tool, given }
    })
  )
  for (const { given, id, tool } of shown) {
    const mark = (state: Call["state"], result = ""): Effect.Effect<unknown> =>
      session.change((now) => advance(now, id, state, clip(redact(result), RESULT_SHOWN)))
    const run = Effect.fnUntraced(function* (call: CheckedCall) {
      if (!runsUnasked(call.tool) && !(yield* session.ask(id)))
        return yield* mark("declined", "The user declined this call, so it did not run.")
      yield* mark("running")
      return yield* mark("done", redactedJson(yield* runCall(tools, call)))
    })
    yield* check(tools, tool, given).pipe(
      Effect.flatMap(run),
      Effect.catch(({ message }) => mark("failed", message))
    )
  }
  return shown.map(({ id }) => id)
})

export interface Operator {
  readonly model: OperatorModel
  readonly tools: Tools
  readonly project: string | undefined
  readonly rounds: number
}

export const operate = Effect.fnUntraced(function* (
  session: Session,
  { model, project, rounds, tools }: Operator
): Effect.fn.Return<void, ProviderFailed> {
  const receipts = new Map<number, Receipt>()
  const request = { instructions: redact(instructions(project, rounds)), tools: tools.offered.map(describe), receipts }
  for (let round = 0; ; round++) {
    const { calls, text } = yield* model.reply({ ...request, history: historyOf((yield* session.current).entries) })
    if (text.trim() !== "") yield* session.say("answer", clip(redact(text.trim()), BUDGET.message))
    else if (calls.length === 0)
      return yield* new ProviderFailed({ message: `${model.name} gave an empty answer. Send your message again.` })
    if (calls.length === 0) return
    if (round === rounds) {
      const limit = `Stopped at the limit of ${plural(rounds, "round")} of tool calls. Send a message to go on.`
      return yield* session.say("notice", limit)
    }
    const ids = yield* runCalls(session, tools, calls.slice(0, CALLS_PER_ROUND))
    ids.forEach((id, index) => {
      const receipt = calls[index]?.receipt
      if (receipt) receipts.set(id, receipt)
    })
    if (calls.length > CALLS_PER_ROUND)
      yield* session.say("notice", `Only the first ${CALLS_PER_ROUND} of ${calls.length} calls were taken up.`)
  }
})
