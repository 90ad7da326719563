/** Asks an agent for an answer that code will act on. */
import { Effect, Result, Schema } from "effect"
import { lastObjectWith } from "../../domain/review/lastObject.ts"
import { clip } from "../../domain/text.ts"
import { NeedsPerson, type StepContext, type StepError } from "../../services/run/Handlers.ts"
import { type AgentServices, type Answer, askAgent, type Question } from "./agent.ts"
import type { Conversation } from "./conversation.ts"

export interface Expected<A> extends Omit<Question, "reminder" | "earlier" | "commands"> {
  /** The answer is the last JSON object that has this key. */
  readonly key: string
  readonly schema: Schema.Decoder<A>
  readonly format: string
}

/** It pauses the run, unless the step can do without the answer. */
export class NoUsableAnswer extends NeedsPerson {}

/** An answer that does not fit is asked for once more, with the reason. Then the run pauses. */
export const askFor = Effect.fnUntraced(function* <A>(
  context: StepContext,
  { key, schema, ...question }: Expected<A>
): Effect.fn.Return<A, StepError, AgentServices> {
  let problem: string | undefined
  let earlier: Conversation | undefined
  for (let asked = 0; asked < 2; asked++) {
    const reminder =
      problem && `Your last answer could not be used: ${problem}\nAnswer again, in the form described above.`
    const { conversation, text }: Answer = yield* askAgent(context, { ...question, reminder, earlier })
    earlier = conversation
    const found = lastObjectWith(key, text)
    const answer = found && Schema.decodeUnknownResult(schema)(found.value)
    if (answer && Result.isSuccess(answer)) return answer.success
    problem = answer ? clip(answer.failure.message, 1000) : `It held no JSON object with the key "${key}".`
    yield* context.log(`${problem}\n${text}`)
  }
  return yield* new NoUsableAnswer({
    message: `The agent was asked twice and gave no usable answer (${problem}). Read its answers with \`rick logs\`.`
  })
})
