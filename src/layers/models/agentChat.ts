/** The user's agent CLI as chat model. */
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import { Effect, FileSystem } from "effect"
import { redact } from "../../domain/capture/redact.ts"
import type { Refused } from "../../domain/errors.ts"
import { ProviderFailed } from "../../domain/memory/provider.ts"
import type { RunSettings } from "../../domain/settings/settings.ts"
import type { Backends } from "../../services/agent/Backends.ts"
import type { Environment } from "../../services/system/Environment.ts"
import type { Settings } from "../../services/system/Settings.ts"

const DEADLINE_MILLIS = 5 * 60_000

interface Services {
  readonly settings: Settings["Service"]
  readonly environment: Environment["Service"]
  readonly backends: Backends["Service"]
  /** The caller's PATH. Default: this process's. */
  readonly path?: string | undefined
}

/** Only the user's own settings count: this runs unattended, so a cloned repository must not choose the program. */
export const ownAgent = Effect.fnUntraced(function* ({
  backends,
  environment,
  path,
  settings
}: Services): Effect.fn.Return<{ backend: string; own: RunSettings }, Refused> {
  const own = yield* settings.load(undefined, path ?? environment.variables.PATH ?? "")
  return { own, backend: yield* backends.choose(own.backend, own) }
})

/** `purpose` stands for the run and the step, which marks the agent as Rick's own so that its hooks record nothing. */
export const askAgent = (
  services: Services,
  model: string | undefined,
  prompt: string,
  purpose: "memory" | "chat" = "memory"
): Effect.Effect<string, ProviderFailed> =>
  Effect.gen(function* () {
    const { backend, own } = yield* ownAgent(services)
    // In an empty directory the agent finds no project instructions or hooks, and nothing to explore.
    const cwd = yield* (yield* FileSystem.FileSystem).makeTempDirectoryScoped({ prefix: `rick-${purpose}-` })
    return yield* services.backends.ask(
      {
        backend,
        model,
        prompt,
        cwd,
        access: "read",
        toolless: purpose === "chat",
        allow: [],
        run: purpose,
        step: purpose,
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
