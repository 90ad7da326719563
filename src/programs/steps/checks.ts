/** Steps that run commands in the sandbox, on a clean copy of the tree: `quality-gate`, and any step with `run`. */
import { Duration, Effect, Schema, Semaphore } from "effect"
import { createHash } from "node:crypto"
import { redact } from "../../domain/capture/redact.ts"
import { Refused } from "../../domain/errors.ts"
import { errorLines, excerpt } from "../../domain/review/excerpt.ts"
import { essence } from "../../domain/review/ledger.ts"
import { failing, type Finding, passing } from "../../domain/review/verdict.ts"
import type { Plan } from "../../domain/run/plan.ts"
import type { StepState } from "../../domain/run/run.ts"
import { RUN_HANDLER } from "../../domain/workflow/resolve.ts"
import {
  type Handler,
  NeedsPerson,
  type StepContext,
  type StepError,
  type StepResult
} from "../../services/run/Handlers.ts"
import { type Check, Sandbox } from "../../services/workspace/Sandbox.ts"
import { Workspaces } from "../../services/workspace/Workspaces.ts"
import { checkLog } from "./checkLog.ts"
import { type Workplace, workplaceOf } from "./site.ts"

/** For `gate.serial`: checks that share something outside the sandbox, such as a database, take turns. */
const turn = Semaphore.makeUnsafe(1)

/** Exit codes aside, these mean that a check proved nothing. */
const NOTHING_RAN = /^Ran 0 tests in /m

const runCheck = Effect.fnUntraced(function* (context: StepContext, name: string, check: Check) {
  const sandbox = yield* Sandbox
  yield* context.progress({ doing: `$ ${check.command}` })
  yield* context.log(`$ ${check.command}`)
  const limit = check.settings.timeouts.check
  const printed = yield* checkLog(context.log)
  const code = yield* sandbox
    .run(check, printed.add)
    .pipe(Effect.timeoutOrElse({ duration: limit, orElse: () => Effect.succeed(undefined) }))
  const output = printed.text()
  if (code === 0 && !NOTHING_RAN.test(output)) return { name, output }
  if (output.startsWith("bwrap: "))
    return yield* new NeedsPerson({
      message: `The sandbox did not start (${excerpt(output, 500)}). Check the \`gate\` settings.`
    })
  const ending =
    code === undefined
      ? `did not finish in ${Duration.format(Duration.millis(limit))}`
      : code === 0
        ? "ran no tests"
        : `exited with ${code}`
  const finding: Finding = {
    severity: "major",
    description: `\`${check.command}\` ${ending}:\n${excerpt(redact(output))}`
  }
  return { name, output, finding }
}, Effect.scoped)

type Named = ReadonlyArray<readonly [name: string, command: string]>

const runOn = Effect.fnUntraced(function* (context: StepContext, site: Workplace, tree: string, checks: Named) {
  const cwd = yield* (yield* Workspaces).cleanCopy(site, tree)
  const all = Effect.forEach(checks, ([name, command]) =>
    runCheck(context, name, { ...site, command, cwd, cache: `${cwd}.cache` })
  )
  return yield* site.settings.gate.serial ? turn.withPermit(all) : all
}, Effect.scoped)

const digest = (value: unknown): string => createHash("sha256").update(JSON.stringify(value)).digest("hex")

const failureOf = (output: string): string => digest([...new Set(errorLines(output).map(essence))].toSorted())

/** How each check fails on the base commit, or null where it passes. Found once for given settings. */
const baseErrors = Effect.fnUntraced(function* (context: StepContext, site: Workplace, checks: Named) {
  const { container, copy, gate, sandbox, setup, vm } = site.settings
  const key = `base:${digest([checks, copy, gate, sandbox, setup, container, vm])}`
  const act = context.log("To tell whether the change is the cause, the same on the base commit:").pipe(
    Effect.andThen(runOn(context, site, site.repo.base_tree, checks)),
    Effect.map((results) => results.map(({ finding, output }) => (finding ? failureOf(output) : null))),
    Effect.catchTag("SetupFailed", () => Effect.succeed([]))
  )
  return yield* context.once(key, {
    result: Schema.Array(Schema.NullOr(Schema.String)),
    find: Effect.succeed(undefined),
    act
  })
})

const runChecks = Effect.fnUntraced(
  function* (context: StepContext, checks: Readonly<Record<string, string>>) {
    const site = yield* workplaceOf(context)
    const results = yield* runOn(context, site, site.tree, Object.entries(checks))
    const failed = results.filter((result) => result.finding !== undefined)
    const names = (failed.length > 0 ? failed : results).map((result) => result.name).join(", ")
    const onBase =
      failed.length > 0 && context.step.feedback_to !== undefined
        ? yield* baseErrors(
            context,
            site,
            failed.map(({ name }) => [name, checks[name] ?? ""])
          )
        : []
    const findings = failed.flatMap(({ finding, output }, index): ReadonlyArray<Finding> => {
      if (finding === undefined || onBase[index] !== failureOf(output)) return finding ? [finding] : []
      return [
        { ...finding, shared: true, description: `${finding.description}\n\nThe base commit fails in the same way.` }
      ]
    })
    const verdict =
      failed.length > 0
        ? { verdict: "fail" as const, summary: `Failed: ${names}`, findings }
        : passing(`Passed: ${names}`)
    return {
      verdict,
      output:
        context.step.role === "plain" ? excerpt(redact(results.map((result) => result.output).join("\n"))) : undefined
    }
  },
  Effect.catchTags({
    SetupFailed: ({ message }): Effect.Effect<StepResult> =>
      Effect.succeed({ verdict: failing("Setup fails in a clean checkout", message) }),
    SandboxUnavailable: ({ message }): Effect.Effect<never, StepError> =>
      new NeedsPerson({ message: `The checks could not run. ${message}` })
  })
)

const probe = (plan: Plan): ReturnType<NonNullable<Handler<Sandbox>["prepare"]>> =>
  Effect.as(
    Sandbox.use((sandbox) => sandbox.probe(plan.settings)),
    plan
  )

export const qualityGate: Handler<Sandbox | Workspaces> = {
  name: "quality-gate",
  role: "judge",
  needs: "workspace",
  prepare: (plan) =>
    Object.keys(plan.settings.checks ?? {}).length > 0
      ? probe(plan)
      : new Refused({
          message:
            `Cannot start: no tests or other checks were found in the committed files of ${plan.repo?.path}. ` +
            "Add `checks: { test: YOUR COMMAND }` to .rick/config.yaml, or use --dag develop-only, which runs none."
        }),
  run: (context) => runChecks(context, context.run.plan.settings.checks ?? {})
}

export const run: Handler<Sandbox | Workspaces> = {
  name: RUN_HANDLER,
  needs: "workspace",
  prepare: probe,
  run: (context) => runChecks(context, { [context.step.id]: context.step.run ?? "false" })
}

export const runsChecks = ({ status, uses }: StepState): boolean =>
  status === "pending" && (uses === qualityGate.name || uses === run.name)
