/** The settings for what Rick writes to git hosts and trackers. */
import { Schema } from "effect"

const Text = Schema.optionalKey(Schema.String.check(Schema.isPattern(/\S/, { expected: "some text" })))

const format = (...names: ReadonlyArray<string>): Schema.optionalKey<Schema.String> => {
  const expected = `text in quotes, with any of ${names.map((name) => `{${name}}`).join(", ")}`
  const pattern = new RegExp(`^(?=.*\\S)(?:[^{}\\n]|\\{(?:${names.join("|")})\\})+$`)
  return Schema.optionalKey(Schema.String.annotate({ expected }).check(Schema.isPattern(pattern, { expected })))
}

export const Publish = Schema.Literals(["none", "push", "pr"])

export const Formats = Schema.Struct({
  branch: format("ticket", "slug", "run"),
  commit: format("ticket", "subject"),
  pr: format("ticket", "subject")
})

export const JiraSettings = Schema.Struct({
  /** Where new tickets go. */
  project: Text,
  epic_type: Text,
  task_type: Text,
  /** Fields are named by id or by name. */
  points_field: Text,
  qa_field: Text,
  /** Set on every new ticket. */
  fields: Schema.optionalKey(Schema.Record(Schema.String, Schema.Json)),
  /** Where a ticket is moved when work on it starts, and when it is published. */
  statuses: Schema.optionalKey(Schema.Struct({ started: Text, review: Text }))
})

export const ConfluenceSettings = Schema.Struct({ heading: Text })
