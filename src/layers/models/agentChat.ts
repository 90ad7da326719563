/** The user's agent CLI as chat model. */
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import { Effect, FileSystem } from "effect"
import { redact } from "../../domain/capture/redact.ts"
import { ProviderFailed } from "../../domain/memory/provider.ts"
import type { Backends } from "../../services/agent/Backends.ts"
import type { Environment } from "../../services/system/Environment.ts"
import type { Settings } from "../../services/system/Settings.ts"

/** Stands for the run and the step, which marks the agent as Rick's own so that its hooks record nothing. */
const MEMORY = "memory"
const DEADLINE_MILLIS = 5 * 60_000

interface Services {
  readonly settings: Settings["Service"]
  readonly environment: Environment["Service"]
  readonly backends: Backends["Service"]
}

export const askAgent = (
  { backends, environment, settings }: Services,
  model: string | undefined,
  prompt: string
): Effect.Effect<string, ProviderFailed> =>
  Effect.gen(function* () {
    // Only the user's own settings: this runs unattended, so a cloned repository must not choose the program.
    const own = yield* settings.load(undefined, environment.variables.PATH ?? "")
    const backend = yield* backends.choose(own.backend, own)
    // In an empty directory the agent finds no project instructions or hooks, and nothing to explore.
    const cwd = yield* (yield* FileSystem.FileSystem).makeTempDirectoryScoped({ prefix: "rick-memory-" })
    return yield* backends.ask(
      {
        backend,
        model,
        prompt,
        cwd,
        access: "read",
        allow: [],
        run: MEMORY,
        step: MEMORY,
        round: 1,
        settings: { ...own, timeouts: { ...own.timeouts, step: Math.min(own.timeouts.step, DEADLINE_MILLIS) } }
      },
      () => Effect.void
    )
  }).pipe(
    Effect.scoped,
    Effect.provide(NodeFileSystem.layer),
    Effect.mapError(({ message }) => new ProviderFailed({ message: `The agent could not answer. ${redact(message)}` })),
    Effect.filterOrFail(
      (answer) => answer.trim() !== "",
      () => new ProviderFailed({ message: "The agent gave an empty answer. Check that it works in a terminal." })
    )
  )
