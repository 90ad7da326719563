/** The settings for what Rick writes to git hosts and trackers. */
import { Schema } from "effect"
import { NonBlankText } from "../schemas.ts"
import { key } from "./key.ts"

const format = (...names: ReadonlyArray<string>): Schema.String => {
  const expected = `text in quotes, with any of ${names.map((name) => `{${name}}`).join(", ")}`
  const pattern = new RegExp(`^(?=.*\\S)(?:[^{}\\n]|\\{(?:${names.join("|")})\\})+$`, "u")
  return Schema.String.annotate({ expected }).check(Schema.isPattern(pattern, { expected }))
}

export const Publish = Schema.Literals(["none", "push", "pr"])

export const Formats = Schema.Struct({
  branch: key(format("ticket", "slug", "run"), 'With {ticket}, {slug} and {run}. Default: "rick/{ticket}-{slug}".'),
  commit: key(format("ticket", "subject"), 'The subject line, with {ticket} and {subject}. Default: "{subject}".'),
  pr: key(
    format("ticket", "subject"),
    "The title, with {ticket} and {subject}. Default: the commit's, after a Jira key."
  )
})

const Statuses = Schema.Struct({
  started: key(NonBlankText, "The status for when work on the ticket starts."),
  review: key(NonBlankText, "The status for when the work is published.")
})

export const JiraSettings = Schema.Struct({
  project: key(NonBlankText, "The key of the project for new tickets."),
  epic_type: key(NonBlankText, "The type of a new epic. Default: Epic."),
  task_type: key(NonBlankText, "The type of a new task. Default: Task."),
  points_field: key(NonBlankText, "The field for a task's points, by name or id. Without it, points are not written."),
  qa_field: key(NonBlankText, "The field for test scenarios, by name or id. Without it, they go in a comment."),
  fields: key(Schema.Record(Schema.String, Schema.Json), "Values for every new ticket, by the field's name or id."),
  statuses: key(Statuses, "Where a ticket is moved as its run goes on.")
})

export const ConfluenceSettings = Schema.Struct({
  heading: key(NonBlankText, "The section that a plan is written under. Default: Technical plan.")
})
