/** The `job` step: one agent call in the caller's own directory, which nothing judges or checkpoints. */
import { Effect, FileSystem, Option } from "effect"
import { join } from "node:path"
import { backendOf } from "../../domain/settings/settings.ts"
import { Backends } from "../../services/agent/Backends.ts"
import { type Handler, type StepContext, StepFailed } from "../../services/run/Handlers.ts"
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

/** An agent CLI has a read-only mode. Only confinement holds a `command` backend, so without it the files are compared. */
const consult = Effect.fnUntraced(function* (context: StepContext) {
  const { job: asked, repo, settings } = context.run.plan
  const backend = context.step.backend ?? backendOf(settings, context.step.id) ?? ""
  const isUnheld =
    settings.backends[backend]?.command !== undefined &&
    (settings.sandbox === "host" ||
      (yield* (yield* Backends).warning?.(backend, settings) ?? Effect.undefined) !== undefined)
  const directory = isUnheld ? (asked?.work_dir ?? repo?.path) : undefined
  const files = directory === undefined ? Effect.succeed("") : filesIn(directory)
  const before = yield* files
  const { text } = yield* askAgent(context)
  if (before !== (yield* files)) {
    yield* context.log(text)
    return yield* new StepFailed({
      message: `Files in ${directory} changed while ${backend} was only to read them. Look at \`git status\` there. Its answer is in the log.`
    })
  }
  return text.trim() === "" ? yield* new StepFailed({ message: "The agent gave no answer." }) : { output: text }
})

export const job: Handler<AgentServices | FileSystem.FileSystem> = {
  name: "job",
  role: "plain",
  persona: "advisor",
  prepare: prepareAgent,
  run: Effect.fnUntraced(function* (context) {
    const { job: asked, settings } = context.run.plan
    if (asked?.access !== "edit" || asked.work_dir === undefined) return yield* consult(context)
    const before = yield* filesIn(asked.work_dir)
    const { denied, text } = yield* askAgent(context, { commands: commandsFor(settings) })
    if (denied.length === 0 || before !== (yield* filesIn(asked.work_dir))) return { output: text }
    return yield* new StepFailed({ message: `git shows no change, and these were denied: ${denied.join("; ")}.` })
  })
}
