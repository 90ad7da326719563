/** Runs the project's checks as a run would, and says what they need. */
import { Effect } from "effect"
import type { WorkflowFile } from "../../domain/workflow/definition.ts"
import { Workflows } from "../../services/run/Workflows.ts"
import { callerIn } from "../cli/root.ts"

export const TRIAL: WorkflowFile = {
  id: "try-checks",
  steps: { workspace: {}, "quality-gate": { after: ["workspace"] } }
}

export interface Trial {
  readonly passed: boolean
  /** What was tried, how it went, and what to do about it. */
  readonly report: string
}

const NEEDS: ReadonlyArray<readonly [RegExp, string]> = [
  [
    /ECONNREFUSED|connection refused|could not connect/i,
    "They seem to need a local service: add its port to `gate.ports`."
  ],
  [
    /ENOTFOUND|EAI_AGAIN|name resolution|network is unreachable|could not resolve/i,
    "They seem to need the network, which checks do not have: fetch what they need in `setup`."
  ],
  [/EROFS|read-only file system/i, "They write outside the project: add that path to `gate.write`."],
  [/environment variable|is not set|KeyError: '[A-Z_]+'/i, "They seem to need a variable: add its name to `gate.env`."],
  [
    /ENOENT|no such file|: not found/i,
    "They miss a file or program: list an uncommitted file under `copy`, or an outside path under `gate.read`."
  ]
]

export const tryChecks = Effect.fnUntraced(
  function* (checkout: string) {
    const workflows = yield* Workflows
    const { workflow_id } = yield* workflows.start({
      ...(yield* callerIn(checkout)),
      dag: TRIAL.id,
      prompt: "Try the checks",
      skip_gate: false
    })
    const { error, findings, status, waiting_on } = yield* workflows.wait(workflow_id)
    const { checks = {}, sandbox } = (yield* workflows.get(workflow_id)).plan.settings
    const tried = `The checks (${Object.values(checks).join("; ")})`
    const where = sandbox === "host" ? "in a clean checkout" : "in the sandbox"
    if (status === "completed") return { passed: true, report: `${tried} pass ${where}.` }
    const said =
      findings.join("\n") || (error ?? waiting_on ?? "").replace(/(Then continue with|, then run) `rick .*$/, ".")
    const needs = NEEDS.filter(([sign]) => sign.test(said)).map(([, advice]) => advice)
    return {
      passed: false,
      report: [`${tried} fail ${where}:`, said.slice(0, 2000), ...needs, "The settings go in .rick/config.yaml."].join(
        "\n"
      )
    }
  },
  Effect.catch(({ message }): Effect.Effect<Trial> =>
    Effect.succeed({ passed: false, report: `Runs will not work yet. ${message}` })
  )
)
