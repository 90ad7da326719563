/** The JSON Schemas with which editors complete and explain `config.yaml` and workflow files. The build writes them out. */
import { JsonSchema, Schema, Struct } from "effect"
import { StepFile, WorkflowFile } from "../workflow/definition.ts"
import { described } from "./key.ts"
import { SettingsFile } from "./settings.ts"

/** The compiler asks for a description of every key that the struct has. */
const explained = <Key extends string>(
  fields: Readonly<Record<Key, Schema.Top>>,
  descriptions: Readonly<Record<NoInfer<Key>, string>>
): Schema.Top => {
  const explain = (name: Key): readonly [Key, Schema.Top] => [name, described(fields[name], descriptions[name])]
  return Schema.Struct(Object.fromEntries(Struct.keys(fields).map(explain)))
}

const Step = explained(StepFile.fields, {
  uses: "The handler. Default: the step's name.",
  external: "The handler connects over gRPC, and the step waits for it.",
  after: "The steps that this one waits for.",
  persona:
    "Runs a read-only agent with personas/NAME.md, whose answer goes to later steps. With `uses: developer`, one that edits.",
  run: "A shell command, run like a check.",
  feedback_to: "The step gives a verdict, and a failure goes back to this earlier step.",
  may_abstain: "An external judge may end without a verdict. It is then not recorded as having passed anything.",
  optional: "If the step fails to run, it is skipped and the run says so.",
  approve: "The run pauses before this step until you approve.",
  hint: "The agent first says what it means to do, and the run pauses if it is unsure."
})

const Workflow = explained(
  // A step's name may stand with nothing after it.
  { ...WorkflowFile.fields, steps: Schema.Record(Schema.String, Schema.NullOr(Step)) },
  {
    id: "The name for `rick run --dag`. The id of a built-in workflow replaces that one.",
    description: "One line for `rick workflows`.",
    max_iterations: "Rounds of feedback. Default: the max_iterations setting.",
    on_limit: "What the run does when its rounds of feedback are spent. Default: pause.",
    hint_threshold: "The confidence, from 0 to 1, below which a hint pauses the run. Default: 0.7.",
    steps: "The steps, by name."
  }
)

/** Draft 7 is the one that every YAML editor reads. */
const documentOf = (title: string, file: Schema.Top): JsonSchema.JsonSchema => {
  const document = Schema.toJsonSchemaDocument(Schema.toEncoded(file), { onExcessProperty: "error" })
  const { definitions, schema } = JsonSchema.toDocumentDraft07(document)
  return { $schema: "http://json-schema.org/draft-07/schema#", title, ...schema, definitions }
}

export const jsonSchemas = (): Record<"config" | "workflow", JsonSchema.JsonSchema> => ({
  config: documentOf("Rick settings", SettingsFile),
  workflow: documentOf("Rick workflow", Workflow)
})
