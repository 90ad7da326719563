// The models of a choice, over real settings files and real backends in an empty home.
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Layer, ManagedRuntime } from "effect"
import { onTestFinished } from "vitest"
import * as CliBackends from "../../../src/layers/agent/CliBackends.ts"
import * as BubblewrapConfinement from "../../../src/layers/confinement/BubblewrapConfinement.ts"
import * as Models from "../../../src/layers/models/Models.ts"
import * as FileSettings from "../../../src/layers/system/FileSettings.ts"
import * as NodeProcesses from "../../../src/layers/system/NodeProcesses.ts"
import { ChatModel } from "../../../src/services/memory/ChatModel.ts"
import { EmbeddingProvider } from "../../../src/services/memory/EmbeddingProvider.ts"
import { Environment } from "../../../src/services/system/Environment.ts"
import { environmentIn } from "../../support/engine.ts"
import { FAKE_KEYS } from "../../support/fakeProviders.ts"
import { scratch } from "../../support/scratch.ts"

export const modelsOf = async (choice, variables = FAKE_KEYS) => {
  const root = scratch()
  const runtime = ManagedRuntime.make(
    Models.layer(choice).pipe(
      Layer.provide(CliBackends.layer),
      Layer.provide(BubblewrapConfinement.layer()),
      Layer.provide([FileSettings.layer(), NodeProcesses.layer(root)]),
      Layer.provide([Layer.succeed(Environment, environmentIn(root, variables)), NodeServices.layer])
    )
  )
  onTestFinished(() => runtime.dispose())
  const [embedder, { chat }] = await runtime.runPromise(Effect.all([EmbeddingProvider, ChatModel]))
  return {
    root,
    embedder,
    chat,
    embed: (texts, as = "document") => runtime.runPromise(embedder.embed(texts, as)),
    ask: (prompt) => runtime.runPromise(chat.complete(prompt))
  }
}

/** The message of the ProviderFailed that `promise` rejects with. */
export const failureOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error("Expected a failure")),
    (error) => (error._tag === "ProviderFailed" ? error.message : Promise.reject(error))
  )
