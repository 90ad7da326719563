/** One conversation in the server: its stored state, the turn under way, and the call that waits for the user. */
import { Cause, Deferred, Effect, FiberHandle, FileSystem, Schema, type Scope, Stream, SubscriptionRef } from "effect"
import { dirname } from "node:path"
import { redact } from "../../domain/capture/redact.ts"
import {
  advance,
  append,
  type ChatUpdate,
  Conversation,
  EMPTY,
  type Said,
  settle,
  updateBetween
} from "../../domain/chat/conversation.ts"
import { Refused } from "../../domain/errors.ts"

const Stored = Schema.fromJsonString(Conversation)

export interface Session {
  readonly current: Effect.Effect<Conversation>
  readonly updates: Stream.Stream<ChatUpdate>
  change(how: (conversation: Conversation) => Conversation): Effect.Effect<Conversation>
  say(kind: Said["kind"], text: string): Effect.Effect<void>
  /** Shows the call as `asking`, and waits for `decide`. */
  ask(call: number): Effect.Effect<boolean>
  decide(call: number, approve: boolean): Effect.Effect<void, Refused>
  /** Runs a turn in the background. The conversation is busy until it ends. */
  begin(turn: Effect.Effect<void, { readonly message: string }>): Effect.Effect<void>
  readonly stop: Effect.Effect<void>
}

export const openSession = Effect.fnUntraced(function* (
  file: string
): Effect.fn.Return<Session, never, FileSystem.FileSystem | Scope.Scope> {
  const fs = yield* FileSystem.FileSystem
  const stored = yield* fs.readFileString(file).pipe(
    Effect.flatMap(Schema.decodeEffect(Stored)),
    Effect.catch((error) =>
      error._tag === "PlatformError" && error.reason._tag === "NotFound"
        ? Effect.succeed(EMPTY)
        : Effect.succeed(
            append(EMPTY, { kind: "error", text: `${file} could not be read, so this chat starts afresh.` })
          )
    )
  )
  const state = yield* SubscriptionRef.make(
    stored.busy
      ? append(settle(stored), { kind: "notice", text: "The server stopped during this turn. Nothing was repeated." })
      : stored
  )
  const save = (conversation: Conversation): Effect.Effect<void> =>
    fs
      .makeDirectory(dirname(file), { recursive: true, mode: 0o700 })
      .pipe(
        Effect.andThen(fs.writeFileString(`${file}.new`, JSON.stringify(conversation), { mode: 0o600 })),
        Effect.andThen(fs.rename(`${file}.new`, file)),
        Effect.catch(Effect.logWarning)
      )
  const change: Session["change"] = (how) =>
    Effect.uninterruptible(
      SubscriptionRef.updateAndGetEffect(state, (before) => Effect.tap(Effect.succeed(how(before)), save))
    )
  const say: Session["say"] = (kind, text) =>
    Effect.asVoid(change((now) => append(now, { kind, text: redact(text).toWellFormed() })))

  const questions = new Map<number, Deferred.Deferred<boolean>>()
  const turns = yield* FiberHandle.make<void, never>()

  return {
    current: SubscriptionRef.get(state),
    updates: Stream.mapAccum(
      SubscriptionRef.changes(state),
      () => EMPTY,
      (before, after) => [after, [updateBetween(before, after)]]
    ),
    change,
    say,
    ask: (call) =>
      Effect.gen(function* () {
        const answer = yield* Deferred.make<boolean>()
        questions.set(call, answer)
        yield* change((now) => advance(now, call, "asking"))
        return yield* Deferred.await(answer)
      }).pipe(Effect.ensuring(Effect.sync(() => questions.delete(call)))),
    decide: Effect.fnUntraced(function* (call, approve) {
      const answer = questions.get(call)
      if (answer === undefined || !(yield* Deferred.succeed(answer, approve)))
        return yield* new Refused({ message: "That call is not waiting for an answer. See what became of it above." })
    }),
    begin: (turn) =>
      change((now) => ({ ...now, busy: true })).pipe(
        Effect.andThen(
          turn.pipe(
            Effect.catch(({ message }) => say("error", message)),
            Effect.catchDefect((defect) =>
              Effect.andThen(
                Effect.logError(Cause.die(defect)),
                say("error", `Rick hit an unexpected error: ${defect}`)
              )
            ),
            Effect.andThen(change(settle)),
            Effect.asVoid,
            Effect.interruptible,
            FiberHandle.run(turns)
          )
        ),
        Effect.asVoid
      ),
    stop: Effect.andThen(
      FiberHandle.clear(turns),
      Effect.asVoid(change((now) => (now.busy ? append(settle(now), { kind: "notice", text: "Stopped." }) : now)))
    )
  }
})
