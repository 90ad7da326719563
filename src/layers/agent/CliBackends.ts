/** Backends that are programs on this machine: the agent CLIs that Rick knows, and the user's own commands. */
import { Effect, FileSystem, Layer } from "effect"
import { Refused } from "../../domain/errors.ts"
import type { RunSettings } from "../../domain/settings/settings.ts"
import { BASIC, HOST, matching, named } from "../../domain/settings/variables.ts"
import { AgentFailed, Backends } from "../../services/agent/Backends.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Processes } from "../../services/system/Processes.ts"
import { Settings } from "../../services/system/Settings.ts"
import { Confinement } from "../../services/workspace/Confinement.ts"
import { CLIS, makeLocate, namesIn } from "./locate.ts"
import { recallServer } from "./recall.ts"
import { runAgent } from "./runner.ts"

const make = Effect.gen(function* () {
  const processes = yield* Processes
  const confinement = yield* Confinement
  const fs = yield* FileSystem.FileSystem
  const environment = yield* Environment
  const { variables } = yield* Settings
  const locate = yield* makeLocate

  const choose = Effect.fnUntraced(function* (name: string | undefined, settings: RunSettings, project?: string) {
    const works = (each: string): Effect.Effect<boolean> => Effect.isSuccess(locate(each, settings, project))
    const found = Effect.filter(namesIn(settings), works)
    const chosen = name ?? (yield* found)[0]
    if (chosen === undefined)
      return yield* new Refused({
        message: `Cannot start: no agent CLI is on PATH. Install Claude Code (${CLIS.claude.install}), Codex, Gemini CLI or opencode, or name your own program under \`backends\` in config.yaml.`
      })
    yield* Effect.catch(locate(chosen, settings, project), ({ message }) =>
      Effect.flatMap(found, (others) => {
        const ending = message.endsWith("--backend") ? ` (found: ${others.join(", ") || "none"}).` : ""
        return new Refused({ message: message + ending })
      })
    )
    return chosen
  })

  const ask: Backends["Service"]["ask"] = Effect.fnUntraced(
    function* (request, onProgress) {
      const { backend, project, settings } = request
      const { cli, command } = yield* locate(backend, settings, project)
      const env = {
        ...matching(environment.variables, BASIC, HOST),
        ...cli.variables?.(environment.variables),
        ...named(yield* variables, settings.backends[backend]?.env ?? []),
        PATH: settings.path,
        RICK_RUN_ID: request.run,
        RICK_STEP: request.step,
        RICK_ROUND: String(request.round)
      }
      const server = request.withoutMemory ? undefined : yield* recallServer(environment.packageDir, project)
      const enclosure = yield* confinement.open(settings, cli.nested)
      // The server stays outside, so that the agent needs neither the memory's files nor its provider's key.
      const recall = server && enclosure ? yield* enclosure.bridge({ ...server, cwd: "/", env }) : server
      const program = { command, env, recall, enclosure }
      return yield* Effect.catchIf(
        runAgent(processes, cli, program, request, onProgress),
        (failure) => request.conversation !== undefined && cli.forgot?.(failure) === true,
        () => runAgent(processes, cli, program, { ...request, conversation: undefined }, onProgress)
      )
    },
    Effect.scoped,
    Effect.provideService(FileSystem.FileSystem, fs),
    Effect.catchTag(["Refused", "SpawnFailed"], ({ message }) => new AgentFailed({ kind: "crash", message }))
  )

  const warning = (name: string, settings: RunSettings): Effect.Effect<string | undefined> => {
    const known = Object.values(CLIS).find((cli) => cli.name === name && !settings.backends[name]?.command)
    return confinement.warning(settings, known?.nested)
  }

  return Backends.of({ choose, ask, warning })
})

export const layer: Layer.Layer<
  Backends,
  never,
  Processes | Confinement | Environment | Settings | FileSystem.FileSystem
> = Layer.effect(Backends, make)
