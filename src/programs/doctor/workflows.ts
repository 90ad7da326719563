/** Whether every workflow file loads. */
import { Effect } from "effect"
import { causeAndFix, failed, ok, warning } from "../../domain/diagnosis.ts"
import { plural } from "../../domain/text.ts"
import { Api } from "../../services/system/Api.ts"
import { Environment } from "../../services/system/Environment.ts"

export const checkWorkflows = Effect.gen(function* () {
  const entries = yield* (yield* Api).workflows({ project: (yield* Environment).cwd })
  const broken = entries.flatMap(({ error }) => {
    if (error === null) return []
    const [cause, fix] = causeAndFix(error, "Correct the file, or remove it.")
    // Only the server knows which external handlers are connected.
    return cause.includes("no handler named") && !fix.startsWith("Did you mean")
      ? warning("workflows", cause, "Connect that external handler, then check with `rick workflows`.")
      : failed("workflows", cause, fix)
  })
  return broken.length > 0 ? broken : [ok("workflows", `${plural(entries.length, "workflow")} load`)]
})
