/** The demo: one `workspace-dev` run on a small project, through the real engine. */
import { Console, Effect, FileSystem } from "effect"
import { join } from "node:path"
import { Refused } from "../../domain/errors.ts"
import { RICK_IDENTITY } from "../../domain/workspace/commit.ts"
import { Api } from "../../services/system/Api.ts"
import { Git } from "../../services/workspace/Git.ts"
import { conclude, follow } from "../cli/follow.ts"
import { callerIn } from "../cli/root.ts"
import { PROJECT, TASK } from "./sample.ts"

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
  const start = api.start({ request: { ...(yield* callerIn(repo)), identity: {}, skip_gate: false, prompt: TASK } })
  const { workflow_id } = yield* Effect.catchTag(start, "SandboxUnavailable", () =>
    Console.error("No sandbox works here, so the demo's own tests run without one.\n").pipe(
      Effect.andThen(write(".rick/config.yaml", "sandbox: host\n")),
      Effect.andThen(start)
    )
  )
  const run = yield* follow(workflow_id)
  if (run.commit !== null) {
    const commit = yield* Effect.mapError(git(repo, ["show", "--format=medium", run.commit]), cannotPrepare)
    yield* Console.error(`\n${commit}`)
  }
  return yield* conclude(run, [['rick run "YOUR TASK"', "do the same in your own repository, with a real agent"]])
})
