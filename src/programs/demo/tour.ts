/** The demo: two `workspace-dev` runs on a small project, through the real engine. The second learns from the first. */
import { Console, Effect, FileSystem } from "effect"
import { join } from "node:path"
import { Refused } from "../../domain/errors.ts"
import { plural } from "../../domain/text.ts"
import { RICK_IDENTITY } from "../../domain/workspace/commit.ts"
import { Api } from "../../services/system/Api.ts"
import { Git } from "../../services/workspace/Git.ts"
import { conclude, follow } from "../cli/follow.ts"
import { callerIn } from "../cli/root.ts"
import { PROJECT, SECOND_TASK, TASK } from "./sample.ts"

const cannotPrepare = ({ message }: { readonly message: string }): Refused =>
  new Refused({ message: `Cannot make the demo's project: ${message}` })

export const tour = Effect.fnUntraced(function* (repo: string) {
  const fs = yield* FileSystem.FileSystem
  const git = yield* Git
  const api = yield* Api
  const write = (name: string, text: string): Effect.Effect<void, Refused> =>
    Effect.mapError(fs.writeFileString(join(repo, name), text), cannotPrepare)

  yield* Effect.mapError(fs.makeDirectory(join(repo, ".rick"), { recursive: true }), cannotPrepare)
  for (const [name, text] of Object.entries(PROJECT)) yield* write(name, text)
  for (const args of [
    ["init", "--initial-branch=main"],
    ["add", "."],
    ["commit", "--message=Add median"]
  ]) {
    yield* Effect.mapError(git(repo, args, { env: RICK_IDENTITY }), cannotPrepare)
  }

  yield* Console.error(
    `This demo's agents are scripted: no model is called. The engine, git and the tests are real.\n\nProject: ${repo}\nTask:    ${TASK}\n`
  )
  const caller = yield* callerIn(repo)
  const start = (prompt: string): ReturnType<typeof api.start> =>
    api.start({ request: { ...caller, identity: {}, skip_gate: false, prompt } })
  const { workflow_id } = yield* Effect.catchTag(start(TASK), "SandboxUnavailable", () =>
    Console.error("No sandbox works here, so the demo's own tests run without one.\n").pipe(
      Effect.andThen(write(".rick/config.yaml", "sandbox: host\n")),
      Effect.andThen(start(TASK))
    )
  )
  const first = yield* follow(workflow_id)
  if (first.commit === null) return yield* conclude(first)
  const commit = yield* Effect.mapError(git(repo, ["show", "--format=medium", first.commit]), cannotPrepare)
  yield* Effect.mapError(git(repo, ["merge", "--ff-only", first.commit]), cannotPrepare)
  yield* Console.error(
    `\n${commit}\n\nThat is merged. The next task invites the same mistake.\n\nTask:    ${SECOND_TASK}\n`
  )

  const second = yield* follow((yield* start(SECOND_TASK)).workflow_id)
  const { items } = yield* api.logs({ id: second.workflow_id, step: "developer", kind: "briefing", limit: 1 })
  for (const { text } of items)
    yield* Console.error(
      `\nThat took ${plural(second.round, "round")}, not ${first.round}. Its developer was told this:\n\n${text}`
    )
  return yield* conclude(second, [['rick run "YOUR TASK"', "do the same in your own repository, with a real agent"]])
})
