/** `rick workflows`: list, draw and validate definitions. */
import { Console, Effect, FileSystem } from "effect"
import { Argument, Command } from "effect/cli"
import { join, resolve } from "node:path"
import { pathToFileURL } from "node:url"
import { Refused } from "../../domain/errors.ts"
import type { Step, Workflow } from "../../domain/workflow/definition.ts"
import { layers } from "../../domain/workflow/graph.ts"
import { Api } from "../../services/system/Api.ts"
import { Environment } from "../../services/system/Environment.ts"
import { table } from "./format.ts"
import { report } from "./root.ts"

const describeStep = ({ approve, feedback_to, hint, optional, persona, run, uses, id }: Step): string =>
  [
    persona === undefined ? (run === undefined ? (uses === id ? "" : uses) : `$ ${run}`) : `agent: ${persona}`,
    feedback_to === undefined ? "" : `↻ ${feedback_to}`,
    optional ? "optional" : "",
    hint ? "gives a hint first" : "",
    approve ? "needs approval" : ""
  ]
    .filter(Boolean)
    .join(", ")

export const draw = ({ description, id, max_iterations, on_limit, steps }: Workflow): string => {
  const columns = layers(steps)
  const chain = columns
    .map((column) => column.map((step) => step.id))
    .map((ids) => (ids.length > 1 ? `(${ids.join(", ")})` : ids.join()))
  const rows = columns.flat().map((step) => [step.id, step.after.join(", "), describeStep(step)])
  return [
    description === "" ? id : `${id}: ${description}`,
    chain.join(" > "),
    table([["STEP", "AFTER", ""], ...rows]),
    `Rounds of feedback: ${max_iterations ?? "as the max_iterations setting says"}. Then the run will ${on_limit}.`
  ].join("\n\n")
}

const listAll = Effect.gen(function* () {
  const entries = yield* (yield* Api).workflows({ project: (yield* Environment).cwd })
  yield* report(entries, () =>
    table(entries.map(({ description, error, id }) => [id, error === null ? description : `Broken: ${error}`]))
  )
})

const show = Command.make(
  "show",
  { dag: Argument.String("id").pipe(Argument.withDescription("A workflow's id, as `rick workflows` lists it")) },
  Effect.fnUntraced(function* ({ dag }) {
    const workflow = yield* (yield* Api).workflow({ dag, project: (yield* Environment).cwd })
    yield* report(workflow, () => draw(workflow))
  })
).pipe(Command.withDescription("Draw a workflow's graph"))

const validate = Command.make(
  "validate",
  { file: Argument.String("file").pipe(Argument.withDescription("The workflow's YAML file")) },
  Effect.fnUntraced(function* ({ file }) {
    const { cwd } = yield* Environment
    const workflow = yield* (yield* Api).validate({ file: resolve(cwd, file), project: cwd })
    yield* report({ valid: true, ...workflow }, () => `The workflow is valid.\n\n${draw(workflow)}`)
  })
).pipe(Command.withDescription("Check a workflow file"))

const SCHEMAS = ["workflow", "config"] as const

const schema = Command.make(
  "schema",
  {
    name: Argument.Literals("name", SCHEMAS).pipe(
      Argument.withDescription("workflow or config: prints that schema itself"),
      Argument.withDefault(undefined)
    )
  },
  Effect.fnUntraced(function* ({ name }) {
    const { packageDir } = yield* Environment
    const pathOf = (each: string): string => join(packageDir, "dist", "schemas", `${each}.json`)
    if (name === undefined) {
      const line = (each: string): string => `# yaml-language-server: $schema=${pathToFileURL(pathOf(each))}`
      return yield* report(
        Object.fromEntries(SCHEMAS.map((each) => [each, pathOf(each)])),
        () => `Start a workflow file with:\n${line("workflow")}\n\nStart config.yaml with:\n${line("config")}`
      )
    }
    const text = yield* Effect.mapError(
      (yield* FileSystem.FileSystem).readFileString(pathOf(name)),
      ({ message }) => new Refused({ message: `Cannot read the schema (${message}). Install Rick again.` })
    )
    yield* Console.log(text.trimEnd())
  })
).pipe(Command.withDescription("Print the JSON Schemas with which editors complete workflow files and config.yaml"))

export const workflows = Command.make("workflows", {}, () => listAll).pipe(
  Command.withDescription("List, draw and validate workflows"),
  Command.withSubcommands([
    Command.make("list", {}, () => listAll).pipe(Command.withDescription("List the workflows")),
    show,
    validate,
    schema
  ])
)
