/** Chooses the operator's model. A key that is merely set chooses nothing. */
import { Effect, Layer, Result } from "effect"
import { join } from "node:path"
import { Refused } from "../../domain/errors.ts"
import { baseUrlFrom, keyIn, LOCAL, type ProviderChoice, unusedKeys } from "../../domain/memory/provider.ts"
import { Backends } from "../../services/agent/Backends.ts"
import { type OperatorModel, OperatorModels } from "../../services/chat/OperatorModels.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Settings } from "../../services/system/Settings.ts"
import { askAgent, ownAgent } from "./agentChat.ts"
import { agentPrompt, agentReply } from "./agentOperator.ts"
import { serverReply } from "./httpOperator.ts"
import { PROVIDERS } from "./providers.ts"

const make = Effect.gen(function* () {
  const services = { settings: yield* Settings, environment: yield* Environment, backends: yield* Backends }
  const { environment, settings } = services
  const file = join(environment.configDir, "config.yaml")
  const setting = `\`chat\` in ${file}`
  const refuse = (message: string): Refused => new Refused({ message })

  const agent = (
    path: string | undefined,
    model: string | undefined,
    note: string
  ): Effect.Effect<OperatorModel, Refused> =>
    Effect.map(ownAgent({ ...services, path }), ({ backend }) => ({
      name: `${backend} CLI${model === undefined ? "" : ` (${model})`}`,
      note,
      reply: (request) => Effect.map(askAgent({ ...services, path }, model, agentPrompt(request), "chat"), agentReply)
    }))

  /** `chosenBy` is absent for the memory's provider. */
  const server = Effect.fnUntraced(function* (
    { chat_model, name, url }: ProviderChoice,
    note: string,
    chosenBy?: string
  ): Effect.fn.Return<OperatorModel, Refused> {
    const api = PROVIDERS[name].chat
    const model = chat_model ?? api?.model
    if (api === undefined || model === undefined || (url ?? api.server.url) === undefined)
      return yield* refuse(`The ${name} provider needs a \`url\` and a \`model\`. Add them to ${setting}.`)
    const { key, title, urlVariable } = api.server
    const variables = yield* settings.variables
    if (key !== undefined && keyIn(variables, key) === undefined)
      return yield* refuse(`${key} is not set. Add it to ${join(environment.configDir, "env")}, or change ${setting}.`)
    const address = url ?? (urlVariable && variables[urlVariable])
    return {
      name: `${model} at ${URL.parse(address ?? "")?.host ?? title}`,
      note,
      reply: (request) => serverReply({ ...api, model, url, chosenBy }, settings, request)
    }
  })

  const choose = Effect.fnUntraced(function* (ofMemory: ProviderChoice | undefined, path: string | undefined) {
    const { model, provider, url } = yield* settings.chat
    if (provider === "none") return yield* refuse(`The model is switched off. To use one, change ${setting}.`)
    if (provider === "agent") return yield* agent(path, model, `Chosen by ${setting}.`)
    if (provider !== undefined) {
      const name = provider === "gemini" ? "google" : provider
      const base = url === undefined ? Result.succeed(undefined) : baseUrlFrom(url.trim(), name)
      if (Result.isFailure(base))
        return yield* refuse(`Give ${setting} a \`url\` such as http://localhost:11434/v1, with no password or query.`)
      return yield* server({ name, url: base.success, chat_model: model }, `Chosen by ${setting}.`, setting)
    }
    const shared = "The chat model of this project's memory."
    if (ofMemory?.name === "agent") return yield* agent(path, ofMemory.chat_model, shared)
    if (ofMemory !== undefined) return yield* server(ofMemory, shared)

    const [unused] = unusedKeys(LOCAL, yield* settings.variables)
    const offer = `add \`chat: { provider: ${unused?.provider.replace("google", "gemini") ?? "gemini"} }\` to ${file}`
    const other = unused ? `${unused.key} is set but not used. To use it, ${offer}.` : `For a hosted model, ${offer}.`
    return yield* Effect.mapError(agent(path, undefined, `Your agent CLI, on its own plan. ${other}`), ({ message }) =>
      refuse(
        `${message.replace(/^Cannot start/, "No agent CLI can be used").replace(/, or choose another with --backend.*/, ".")} ${other}`
      )
    )
  })

  return OperatorModels.of({ choose })
})

export const layer: Layer.Layer<OperatorModels, never, Settings | Environment | Backends> = Layer.effect(
  OperatorModels,
  make
)
