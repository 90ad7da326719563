/** `rick init`: sets a project up for memory and for runs, and says what it did. */
import { Console, Effect, FileSystem, Stdio } from "effect"
import { Prompt } from "effect/cli"
import { join } from "node:path"
import { Refused } from "../../domain/errors.ts"
import { LOCAL, unusedKeys } from "../../domain/memory/provider.ts"
import { plural } from "../../domain/text.ts"
import { MemoryApi } from "../../services/memory/MemoryApi.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Settings } from "../../services/system/Settings.ts"
import { harmless } from "../cli/format.ts"
import type { InitOptions } from "../cli/init.ts"
import { importFile } from "../cli/memory.ts"
import { Exit, root as rootCommand } from "../cli/root.ts"
import { isSetUp, locateProject } from "../hook/project.ts"
import { findTranscripts } from "../memory/transcripts/findTranscripts.ts"
import { type AgentName, AGENTS, findAgents, register, unregister } from "./agents/register.ts"
import type { Trial } from "./tryChecks.ts"

const SETTINGS = `# Rick's settings for this project. All are optional: setup and checks are detected unless you name them.
# setup: npm ci
# checks: { lint: npm run lint, test: npm test }
# copy: [.env.test]                             # uncommitted files that a workspace needs
# gate: { ports: [5432], env: [DATABASE_URL] }  # what checks may reach from the sandbox
`

/** Only a person at a terminal is ever asked, and `--yes` never agrees to send anything anywhere. */
const askProvider = Effect.fnUntraced(function* (agents: ReadonlyArray<AgentName>) {
  const keys = unusedKeys(LOCAL, yield* (yield* Settings).variables)
  const offers = [
    ...(agents.includes("claude")
      ? [{ title: "Claude Code: summaries too, from your subscription's quota", value: "agent" }]
      : []),
    ...keys.map(({ key, provider }) => ({
      title: `${provider}: sends redacted memory there, billed to ${key}`,
      value: provider
    }))
  ]
  if (offers.length === 0) return undefined
  const choices = [{ title: "Local: search and briefings, and nothing leaves this machine", value: "local" }, ...offers]
  return yield* Prompt.run(Prompt.Select({ message: "Which models should memory use?", choices }))
})

const writeSettings = Effect.fnUntraced(
  function* (checkout: string) {
    const fs = yield* FileSystem.FileSystem
    const file = join(checkout, ".rick", "config.yaml")
    if ((yield* fs.exists(file)) || (yield* fs.exists(join(checkout, ".rick", "config.yml")))) return []
    yield* fs.makeDirectory(join(checkout, ".rick"), { recursive: true })
    yield* fs.writeFileString(file, SETTINGS)
    return [`Wrote ${file}, which is meant to be committed.`]
  },
  Effect.mapError(({ message }) => new Refused({ message: `Cannot write the settings: ${message}` }))
)

export const init = Effect.fnUntraced(function* <R>(
  options: InitOptions,
  tryChecks: (checkout: string) => Effect.Effect<Trial, never, R>
) {
  const { agents: named, memoryOnly, remove, yes, ...models } = options
  const { json } = yield* rootCommand
  const { cwd } = yield* Environment
  const stdio = yield* Stdio.Stdio
  const { checkout, root } = locateProject(cwd) ?? { checkout: cwd, root: cwd }
  const canAsk = !yes && !json && (yield* stdio.stdinIsTerminal) && (yield* stdio.stdoutIsTerminal)
  const done: Array<string> = []
  const problems: Array<string> = []
  const say = (lines: ReadonlyArray<string>): Effect.Effect<void> =>
    Effect.forEach(lines, (line) => (done.push(line), (json ? Console.error : Console.log)(harmless(line))), {
      discard: true
    })
  /** One agent's broken settings file does not stop the others. */
  const forAgents = <Needs>(
    agents: ReadonlyArray<AgentName>,
    act: (agent: AgentName) => Effect.Effect<ReadonlyArray<string>, Refused, Needs>
  ): Effect.Effect<unknown, never, Needs> =>
    Effect.forEach(agents, (agent) =>
      Effect.matchEffect(act(agent), {
        onSuccess: say,
        onFailure: ({ message }) => (problems.push(message), Console.error(message))
      })
    )
  const finish = (more: object): Effect.Effect<void, Exit> =>
    Effect.andThen(
      json ? Console.log(JSON.stringify({ project: root, ...more, done, problems })) : Effect.void,
      problems.length > 0 ? new Exit({ code: 2 }) : Effect.void
    )

  if (remove) {
    yield* forAgents(named.length > 0 ? named : AGENTS, (agent) => unregister(agent, { root }))
    yield* say([
      done.length === 0
        ? "Nothing was registered."
        : "The memory itself is kept. To erase it, run `rick memory forget --all`."
    ])
    return yield* finish({})
  }

  const agents = named.length > 0 ? named : yield* findAgents
  const provider = models.provider ?? (canAsk && !isSetUp(root) ? yield* askProvider(agents) : undefined)
  const memory = yield* (yield* MemoryApi).open
  const scanned = yield* memory.init({ project: checkout, anywhere: true, ...models, provider })
  yield* say([
    `Memory (${scanned.provider.name}): read ${scanned.files} files and ${scanned.commits} commits, and learned ${scanned.added} new things.`
  ])

  const transcripts = yield* findTranscripts(root)
  const question = `Import ${plural(transcripts.length, "earlier agent conversation")} about this project?`
  if (
    transcripts.length > 0 &&
    (yes || (canAsk && (yield* Prompt.run(Prompt.Confirm({ message: question, initial: true })))))
  ) {
    const results = yield* Effect.forEach(transcripts, (file) =>
      Effect.catchTag(importFile(memory, checkout, file), "Refused", ({ message }) =>
        Effect.as(Console.error(message), { added: 0 })
      )
    )
    yield* say([
      `Imported ${results.reduce((sum, { added }) => sum + added, 0)} turns from ${transcripts.length} transcripts.`
    ])
  } else if (transcripts.length > 0)
    yield* say([
      `${transcripts.length} earlier agent conversations were not imported. \`rick init --yes\` imports them.`
    ])

  yield* forAgents(agents, (agent) => register(agent, { root, memoryOnly }))
  if (agents.length === 0)
    yield* say([
      `No agent was found. Name one with --agent (${AGENTS.join(", ")}), or use \`rick mcp --print-config\`.`
    ])

  if (!memoryOnly) yield* say(yield* writeSettings(checkout))
  const trial = memoryOnly
    ? undefined
    : yield* Effect.andThen(Console.error("Trying the project's checks…"), tryChecks(checkout))
  yield* say([...(trial ? [trial.report] : []), "See what the next agent will be told with `rick memory briefing`."])
  return yield* finish({ ...scanned, agents, checks_pass: trial?.passed ?? null })
}, Effect.scoped)
