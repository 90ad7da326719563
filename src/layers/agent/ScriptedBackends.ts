/** A backend that follows a script instead of asking a model, for tests and the demo. */
import { type Duration, Effect, FileSystem, Layer } from "effect"
import { dirname, join } from "node:path"
import type { Usage } from "../../domain/agent/usage.ts"
import { type AgentFailed, type AgentRequest, Backends } from "../../services/agent/Backends.ts"

/** What the agent does in one call. */
export interface Turn {
  /** Files to write in the workspace, by relative path. Null deletes one. */
  readonly files?: Readonly<Record<string, string | null>>
  /** An object is answered as JSON, which is how a verdict is given. */
  readonly answer?: string | object
  /** Shown in the status while the step runs. */
  readonly doing?: string
  readonly takes?: Duration.Input
  readonly usage?: Usage
  /** The id under which it can be continued. */
  readonly conversation?: string | undefined
}

/** Decides each turn from the request: its `step`, `round` and `prompt`, for instance. */
export type Script = (request: AgentRequest) => Turn | Effect.Effect<Turn, AgentFailed>

const SCRIPTED = "scripted"

export const layer = (script: Script): Layer.Layer<Backends, never, FileSystem.FileSystem> =>
  Layer.effect(
    Backends,
    Effect.map(FileSystem.FileSystem, (fs) => ({
      choose: (name) => Effect.succeed(name ?? SCRIPTED),
      ask: Effect.fnUntraced(function* (request, onProgress) {
        const scripted = script(request)
        const {
          answer = "Done.",
          conversation,
          doing,
          files = {},
          takes,
          usage
        } = Effect.isEffect(scripted) ? yield* scripted : scripted
        if (conversation) yield* onProgress({ type: "conversation", id: conversation })
        if (doing) yield* onProgress({ type: "activity", text: doing })
        if (usage) yield* onProgress({ type: "usage", usage })
        for (const [name, text] of Object.entries(files)) {
          const path = join(request.cwd, name)
          yield* Effect.orDie(
            text === null
              ? fs.remove(path, { recursive: true })
              : Effect.andThen(fs.makeDirectory(dirname(path), { recursive: true }), fs.writeFileString(path, text))
          )
        }
        if (takes !== undefined) yield* Effect.sleep(takes)
        return typeof answer === "string" ? answer : JSON.stringify(answer)
      })
    }))
  )
