/** Chat in the server, which loads this file at the first use. */
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import { Effect, Layer } from "effect"
import * as ConfiguredOperators from "../layers/models/ConfiguredOperators.ts"
import { makeChatOperations } from "../programs/chat/operations.ts"
import type { ToolOptions } from "../programs/tools/toolkit.ts"

export const startChat = Effect.fnUntraced(
  function* (tools: ToolOptions) {
    return yield* makeChatOperations(tools)
  },
  Effect.provide(Layer.merge(ConfiguredOperators.layer, NodeFileSystem.layer))
)
