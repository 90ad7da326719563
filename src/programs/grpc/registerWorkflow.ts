/** Stores a workflow that a handler sends, and says which of its handlers are here. */
import { Effect, Schema } from "effect"
import { Refused } from "../../domain/errors.ts"
import { LIMITS } from "../../domain/limits.ts"
import { DEFAULT_DAG } from "../../domain/run/plan.ts"
import { decodeYaml } from "../../domain/settings/yaml.ts"
import { WorkflowFile } from "../../domain/workflow/definition.ts"
import { markExternal, stepsFrom } from "../../domain/workflow/registered.ts"
import { Catalog } from "../../services/run/Catalog.ts"
import { ExternalHandlers } from "../../services/run/ExternalHandlers.ts"
import { Handlers } from "../../services/run/Handlers.ts"
import type { RegisterWorkflowRequest } from "./generated/rick/handler/v1/handler_pb.ts"

const fromDefinition = Effect.fnUntraced(function* ({ definition, required, workflowId }: RegisterWorkflowRequest) {
  const { value } = yield* Effect.fromResult(decodeYaml(WorkflowFile, "definition", definition))
  if (required.length === 0 && (workflowId || value.id) === value.id) return value
  return yield* new Refused({ message: "A definition has its own id and steps. Leave out workflow_id and required." })
})

const fromList = Effect.fnUntraced(function* (request: RegisterWorkflowRequest) {
  const { escalateOnMaxIter, maxIterations, required, workflowId } = request
  if (required.length === 0 || required.length > LIMITS.steps.most)
    return yield* new Refused({ message: `List 1 to ${LIMITS.steps.most} handlers in required, or send a definition.` })
  const model = yield* (yield* Catalog).workflow(DEFAULT_DAG, undefined)
  return yield* Effect.mapError(
    Schema.decodeEffect(WorkflowFile)({
      id: workflowId,
      on_limit: escalateOnMaxIter ? "pause" : "fail",
      ...(maxIterations !== 0 && { max_iterations: maxIterations }),
      steps: stepsFrom(required, model, yield* Handlers, (yield* ExternalHandlers).connected())
    }),
    ({ message }) => new Refused({ message: `${message}. Mend the request, and send it again.` })
  )
})

export const registerWorkflow = Effect.fnUntraced(function* (request: RegisterWorkflowRequest) {
  const file = request.definition === "" ? yield* fromList(request) : yield* fromDefinition(request)
  const { steps } = yield* (yield* Catalog).register({ ...file, steps: markExternal(file.steps, yield* Handlers) })
  const connected = new Set((yield* ExternalHandlers).connected().map(({ name }) => name))
  const missing = new Set(steps.flatMap(({ external }) => (external && !connected.has(external) ? external : [])))
  const names = new Set(steps.map(({ external, uses }) => external ?? uses))
  return { availableHandlers: [...names].filter((name) => !missing.has(name)), missingHandlers: [...missing] }
})
