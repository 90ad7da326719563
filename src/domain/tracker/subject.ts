/** The ticket, issue, pull request or page that a run is about, and where its commit goes. */
import { Schema } from "effect"
import { shortForm } from "./reference.ts"

const named = { url: Schema.String, title: Schema.String }
const numbered = { ...named, repo: Schema.String, number: Schema.Int }

export const Subject = Schema.Union([
  Schema.Struct({ kind: Schema.Literal("ticket"), ...named, key: Schema.String }),
  Schema.Struct({ kind: Schema.Literal("issue"), ...numbered }),
  Schema.Struct({
    kind: Schema.Literal("pull"),
    ...numbered,
    /** Its last commit when the run started. The repository has it. */
    head: Schema.String,
    /** Where that commit left its base branch. */
    fork_point: Schema.String,
    /** Its author is neither the user nor a member or collaborator of the repository. */
    outsider: Schema.Boolean
  }),
  Schema.Struct({ kind: Schema.Literal("page"), ...named, id: Schema.String })
])
export type Subject = typeof Subject.Type

export type SubjectOf<Kind extends Subject["kind"]> = Extract<Subject, { readonly kind: Kind }>

/** How `source` names it, by which its runs are found. */
export const sourceOf = (subject: Subject): string => {
  if (subject.kind === "ticket") return `jira:${subject.key}`
  return subject.kind === "page" ? `confluence:${subject.id}` : `gh:${shortForm(subject)}`
}

export const Destination = Schema.Struct({
  /** The remote's name, or a fork's URL. */
  remote: Schema.String,
  /** A branch that is already there. Without it, the commit goes on a new one. */
  branch: Schema.optional(Schema.String),
  /** That branch's last commit that the run has taken in. */
  seen: Schema.optional(Schema.String),
  /** The branch that the work is meant for, the remote that has it, and its last commit when the run began. */
  base: Schema.Struct({ remote: Schema.String, branch: Schema.String, seen: Schema.optional(Schema.String) }),
  /** Set when a pull request is to be opened. `owner` has the branch, which differs from `repo`'s owner for a fork. */
  pull: Schema.optional(
    Schema.Struct({
      repo: Schema.String,
      owner: Schema.String,
      title: Schema.optional(Schema.String),
      draft: Schema.Boolean
    })
  )
})
export type Destination = typeof Destination.Type

export const Publication = Schema.Struct({
  branch: Schema.String,
  commit: Schema.String,
  pr_url: Schema.optional(Schema.String)
})
export type Publication = typeof Publication.Type
