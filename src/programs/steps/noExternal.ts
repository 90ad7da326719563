/** Stands in for `external` where no gRPC server listens, so that such a step is refused and does not wait for ever. */
import { Effect } from "effect"
import { Refused } from "../../domain/errors.ts"
import type { Step } from "../../domain/workflow/definition.ts"
import { EXTERNAL_HANDLER } from "../../domain/workflow/resolve.ts"
import type { Handler } from "../../services/run/Handlers.ts"

const refuse = ({ id }: Pick<Step, "id">): Effect.Effect<never, Refused> =>
  Effect.fail(
    new Refused({
      message: `The step "${id}" is external, and handlers can connect only to \`rick serve\`. Run the workflow there, or drop \`external\` and give Rick.layer a handler for the step.`
    })
  )

export const noExternal: Handler = {
  name: EXTERNAL_HANDLER,
  prepare: (_, step) => refuse(step),
  run: ({ step }) => refuse(step)
}
