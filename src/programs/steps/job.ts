/** The `job` step: one agent call in the caller's own directory, which nothing judges or checkpoints. */
import { Effect, FileSystem, Option } from "effect"
import { join } from "node:path"
import { type Handler, StepFailed } from "../../services/run/Handlers.ts"
import { Git } from "../../services/workspace/Git.ts"
import { type AgentServices, askAgent, prepareAgent } from "./agent.ts"
import { commandsFor } from "./developer.ts"

/** With no protocol allowed, git cannot start a program to fetch an object that it lacks. */
const OFFLINE = { env: { GIT_ALLOW_PROTOCOL: "" } }

/**
 * The files that git does not ignore, each with its size and time. `git status` would run the filters of a repository
 * that an agent has made here, and unconfined.
 *
 * Empty outside a repository, where a job that was denied a tool therefore counts as having changed nothing.
 */
const filesIn = Effect.fnUntraced(
  function* (directory: string) {
    const git = yield* Git
    const fs = yield* FileSystem.FileSystem
    const tracked = yield* git(directory, ["ls-files", "-z", "--recurse-submodules"], OFFLINE)
    const others = yield* git(directory, ["ls-files", "-z", "--others", "--exclude-standard"], OFFLINE)
    const stamp = (path: string): Effect.Effect<string> =>
      Effect.match(fs.stat(join(directory, path)), {
        onSuccess: ({ mode, mtime, size }) => `${path} ${mode} ${size} ${Option.getOrUndefined(mtime)?.getTime()}`,
        onFailure: () => path
      })
    return (yield* Effect.forEach(`${tracked}${others}`.split("\0").filter(Boolean), stamp, { concurrency: 16 })).join()
  },
  Effect.orElseSucceed(() => "")
)

export const job: Handler<AgentServices | FileSystem.FileSystem> = {
  name: "job",
  role: "plain",
  persona: "advisor",
  prepare: prepareAgent,
  run: Effect.fnUntraced(function* (context) {
    const { job: asked, settings } = context.run.plan
    if (asked?.access !== "edit" || asked.work_dir === undefined) {
      const { text } = yield* askAgent(context)
      return text.trim() === "" ? yield* new StepFailed({ message: "The agent gave no answer." }) : { output: text }
    }
    const before = yield* filesIn(asked.work_dir)
    const { denied, text } = yield* askAgent(context, { commands: commandsFor(settings) })
    if (denied.length === 0 || before !== (yield* filesIn(asked.work_dir))) return { output: text }
    return yield* new StepFailed({ message: `git shows no change, and these were denied: ${denied.join("; ")}.` })
  })
}
