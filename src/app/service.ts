/** `rick service`. */
import { Effect } from "effect"
import { randomUUID } from "node:crypto"
import type { ServiceAction } from "../domain/loginService.ts"
import { manageService } from "../layers/system/loginService.ts"
import * as NodeProcesses from "../layers/system/NodeProcesses.ts"

export const runService = Effect.fnUntraced(function* (action: ServiceAction) {
  return yield* Effect.provide(manageService(action), NodeProcesses.layer(randomUUID()))
})
