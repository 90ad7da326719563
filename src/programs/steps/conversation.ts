/** What an agent has been told, so that it can be told only what is new. */
import { Effect, Option, Schema } from "effect"
import { hash } from "node:crypto"
import type { StoreFailed } from "../../domain/errors.ts"
import type { StepContext } from "../../services/run/Handlers.ts"

/** One in which the agent has answered. */
const Conversation = Schema.Struct({
  id: Schema.String,
  backend: Schema.String,
  /** A digest of each section of the prompt. */
  told: Schema.Array(Schema.String)
})
export type Conversation = typeof Conversation.Type

export const digestOf = (section: string): string => hash("sha256", section).slice(0, 16)

const Kept = Schema.Struct({ ...Conversation.fields, tree: Schema.String })
const decode = Schema.decodeUnknownOption(Kept)

const prefixOf = ({ step }: StepContext): string => `conversation:${step.id}:`

/** Kept with the run's effects, because those outlast a round. `tree` holds the files as the agent leaves them. */
export const keepConversation = (
  context: StepContext,
  conversation: Conversation,
  tree: string
): Effect.Effect<unknown, StoreFailed> =>
  context.once(`${prefixOf(context)}${context.step.attempt}`, {
    result: Kept,
    find: Effect.undefined,
    act: Effect.succeed({ ...conversation, tree })
  })

/** The step's last one, if the files are as the agent left them. After a rewind or another's edits it would mislead. */
export const keptConversation = (context: StepContext): Conversation | undefined => {
  const { effects, tree } = context.run
  const [, last] = [...effects].findLast(([key]) => key.startsWith(prefixOf(context))) ?? []
  const kept = Option.getOrUndefined(decode(last?.result))
  return kept?.tree === tree ? kept : undefined
}
