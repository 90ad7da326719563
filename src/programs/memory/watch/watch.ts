/** Reports what changes in a checkout, whoever changes it. File events only say when to look; git says what changed. */
import { Effect, type FileSystem, Stream } from "effect"
import type { Turn } from "../../../domain/capture/turn.ts"
import { Refused } from "../../../domain/errors.ts"
import type { Environment } from "../../../services/system/Environment.ts"
import type { Git, GitFailed } from "../../../services/workspace/Git.ts"
import { openCheckout } from "../scan/checkout.ts"
import { AGAIN, watchActivity } from "./activity.ts"
import { compare } from "./compare.ts"
import { isStillAt, takeSnapshot } from "./snapshot.ts"

/** How many files' contents are kept to compare their next version with. Clean files need none: git has them. */
const REMEMBERED = 200

const start = Effect.fnUntraced(function* (directory: string) {
  const checkout = yield* openCheckout(directory)
  const activity = yield* watchActivity(checkout)
  let before = yield* takeSnapshot(checkout)

  const known = new Map<string, string>()
  const remember = (path: string, text: string | undefined): void => {
    known.delete(path)
    if (text !== undefined && before.dirty.has(path)) known.set(path, text)
    for (const oldest of known.keys().take(Math.max(known.size - REMEMBERED, 0))) known.delete(oldest)
  }

  // Git has no version of an untracked file. The latest to change are the likeliest to change again.
  const modifiedAt = (path: string): number => before.dirty.get(path)?.modifiedAt ?? 0
  for (const path of before.untracked.toSorted((a, b) => modifiedAt(a) - modifiedAt(b)).slice(-REMEMBERED))
    remember(path, (yield* checkout.read(path))?.text)

  const look: Effect.Effect<ReadonlyArray<Turn>, GitFailed, FileSystem.FileSystem> = Effect.gen(function* () {
    const now = yield* takeSnapshot(checkout)
    const { turns, written } = yield* compare(checkout, known, before, now)
    if (!(yield* isStillAt(checkout, now))) return yield* look
    before = now
    for (const path of known.keys()) if (!now.dirty.has(path)) known.delete(path)
    for (const [path, text] of written) remember(path, text)
    return turns
  })

  const next = Effect.andThen(activity, Effect.retry(look, AGAIN))
  const batches = Stream.filter(Stream.fromEffectRepeat(next), (turns) => turns.length > 0)
  return Stream.concat(Stream.succeed<ReadonlyArray<Turn>>([]), batches)
})

/** The first batch is empty, and says that watching has begun. Each later one holds the turns of one burst of changes. */
export const watch = (
  checkout: string
): Stream.Stream<ReadonlyArray<Turn>, Refused, Git | FileSystem.FileSystem | Environment> =>
  Stream.mapError(Stream.unwrap(start(checkout)), (error) =>
    error._tag === "Refused"
      ? error
      : new Refused({ message: `Cannot watch: ${error.message}\nCheck that \`git status\` works there.` })
  )
