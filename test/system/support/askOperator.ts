// A program that asks the user's agent CLI for one reply as the chat's operator, from inside the model's namespace.
import { Effect, Layer } from "effect"
import { join } from "node:path"
import { system } from "../../../src/app/memory.ts"
import * as ConfiguredOperators from "../../../src/layers/models/ConfiguredOperators.ts"
import * as NodeEnvironment from "../../../src/layers/system/NodeEnvironment.ts"
import { OperatorModels } from "../../../src/services/chat/OperatorModels.ts"

const request = { instructions: "You operate Rick.", tools: [], history: [{ role: "user", text: "Any runs?" }] }
const reply = await Effect.runPromise(
  OperatorModels.use((models) => Effect.flatMap(models.choose(), (model) => model.reply(request))).pipe(
    Effect.provide(
      ConfiguredOperators.layer.pipe(
        Layer.provide(system),
        Layer.provide(NodeEnvironment.layer(join(import.meta.dirname, "../../..")))
      )
    )
  )
)
process.stdout.write(JSON.stringify(reply))
