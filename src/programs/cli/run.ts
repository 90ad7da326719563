/** `rick run` and `rick wait`. */
import { Console, Effect, FileSystem, Stdio, Stream } from "effect"
import { Argument, Command, Flag, Prompt } from "effect/cli"
import { join } from "node:path"
import { Refused, type SandboxUnavailable } from "../../domain/errors.ts"
import { shortId } from "../../domain/text.ts"
import { Api } from "../../services/system/Api.ts"
import { Environment } from "../../services/system/Environment.ts"
import { conclude, follow } from "./follow.ts"
import { describePreview } from "./preview.ts"
import { callerIn, option, report, root, runId, toggle } from "./root.ts"

const readStdin = Stdio.Stdio.use(({ stdin }) => Stream.mkString(Stream.decodeText(stdin))).pipe(
  Effect.mapError(({ message }) => new Refused({ message: `Cannot read the prompt from stdin: ${message}` }))
)

/** Asks, once ever and only on a terminal, whether to run checks unconfined. Fails with `error` unless the answer is yes. */
const offerHost = Effect.fnUntraced(
  function* (error: SandboxUnavailable) {
    const { configDir, home } = yield* Environment
    const fs = yield* FileSystem.FileSystem
    const stdio = yield* Stdio.Stdio
    const offered = join(home, "host-offered")
    const canAsk = (yield* stdio.stdinIsTerminal) && (yield* stdio.stdoutIsTerminal) && !(yield* root).json
    if (!error.isDefault || !canAsk || (yield* fs.exists(offered))) return yield* error

    const file = join(configDir, "config.yaml")
    yield* Console.error(error.message)
    const message =
      "Run checks without a sandbox from now on? Code that agents write could then read your files and use the network."
    const agreed = yield* Prompt.run(Prompt.Confirm({ message, initial: false }))
    yield* fs.writeFileString(offered, "")
    if (!agreed) return yield* error
    const { parseDocument } = yield* Effect.promise(() => import("yaml"))
    const settings = parseDocument((yield* fs.exists(file)) ? yield* fs.readFileString(file) : "")
    settings.set("sandbox", "host")
    yield* fs.makeDirectory(configDir, { recursive: true })
    yield* fs.writeFileString(file, settings.toString())
    yield* Console.error(`Added \`sandbox: host\` to ${file}.`)
  },
  Effect.catchTag("PlatformError", ({ message }) => new Refused({ message: `Cannot save the choice: ${message}` }))
)

export const run = Command.make(
  "run",
  {
    words: Argument.String("prompt").pipe(
      Argument.withDescription("The task, a ticket or URL, or - to read the task from stdin"),
      Argument.variadic()
    ),
    dag: option("dag", "ID", "The workflow (default: workspace-dev, or jira-dev or github-dev for a ticket)"),
    repo: option("repo", "PATH", "The repository's path, or its name under RICK_REPOS_PATH (default: the current one)"),
    ticket: option("ticket", "KEY", "A Jira ticket's key or URL"),
    source: option("source", "TEXT", "owner/repo#7, confluence:ID, or the URL of an issue, pull request or page"),
    pr_number: Flag.Int("pr").pipe(
      Flag.withDescription("The number of one of the repository's pull requests"),
      Flag.withDefault(undefined)
    ),
    base: option(
      "base",
      "REF",
      "The commit to start from (default: HEAD, or for a ticket the remote's default branch)"
    ),
    branch: option("branch", "NAME", "The name of the new branch"),
    backend: option("backend", "NAME", "The agent backend"),
    detach: toggle("detach", "Print the run's id and return"),
    dryRun: toggle("dry-run", "Show the graph, backends, checks and prompts, and start nothing")
  },
  Effect.fnUntraced(function* ({ detach, dryRun, words, ...options }) {
    const api = yield* Api
    const prompt = words.join(" ") === "-" ? yield* readStdin : words.join(" ")
    const request = { ...(yield* callerIn()), ...options, prompt }
    if (dryRun)
      return yield* Effect.flatMap(api.preview({ request }), (preview) =>
        report(preview, () => describePreview(preview))
      )
    const start = api.start({ request })
    const started = yield* Effect.catchTag(start, "SandboxUnavailable", (error) =>
      Effect.andThen(offerHost(error), start)
    )
    const id = shortId(started.workflow_id)
    yield* Console.error(
      [`Run ${id}: ${started.dag}${started.repo === null ? "" : ` in ${started.repo}`}`, ...started.notes].join("\n")
    )
    if (detach) return yield* report(started, () => started.workflow_id)
    return yield* conclude(yield* follow(started.workflow_id))
  })
).pipe(
  Command.withDescription(
    "Start a run and follow it. Exits 0 if it completes, 1 if it fails or is cancelled, 3 if it pauses"
  ),
  Command.withShortDescription("Start a run and follow it")
)

export const wait = Command.make("wait", { id: runId }, ({ id }) =>
  Effect.flatMap(follow(id), (status) => conclude(status))
).pipe(Command.withDescription("Follow a run until it ends or pauses, and exit as `run` does"))
