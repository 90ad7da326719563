/** A question that a person answers by resuming the run. */
import { Effect, Schema } from "effect"
import { NeedsPerson, type StepContext } from "../../services/run/Handlers.ts"

/** Pauses the run, once for each `key`. A command from a person since then is the answer. A restart is not. */
export const confirm = Effect.fnUntraced(function* (context: StepContext, key: string, message: string) {
  const commands = context.run.commands.length
  const noticed = yield* context.once(key, {
    result: Schema.Int,
    find: Effect.undefined,
    act: Effect.succeed(commands)
  })
  if (commands === noticed) return yield* new NeedsPerson({ message })
})
