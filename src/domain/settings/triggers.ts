/** What starts runs with nobody asking. */
import { Schema, SchemaTransformation } from "effect"
import { Milliseconds } from "./duration.ts"

const Text = Schema.String.check(Schema.isPattern(/\S/, { expected: "some text" }))
const start = { repo: Schema.optionalKey(Text), dag: Schema.optionalKey(Text) }

const REPO = /^\s*(?:https?:\/\/[^/]+\/)?([\w.-]+\/[\w.-]+?)(?:\.git|\/issues)?\/?\s*$/
const GitHubRepo = Schema.String.check(Schema.isPattern(REPO, { expected: "owner/name" })).pipe(
  Schema.decode(SchemaTransformation.transform({ decode: (text) => text.replace(REPO, "$1"), encode: (text) => text }))
)

const Query = Schema.Struct({ jql: Text, ...start }).annotate({ expected: '{ jql: "labels = rick" }' })
const Label = Schema.Struct({ issues: GitHubRepo, label: Text, ...start }).annotate({
  expected: "{ issues: owner/name, label: rick }"
})

export const Triggers = Schema.Struct({
  jira: Schema.optionalKey(Schema.ArrayEnsure(Query)),
  github: Schema.optionalKey(Schema.ArrayEnsure(Label)),
  ci_fix: Schema.optionalKey(Schema.Boolean),
  interval: Schema.optionalKey(Milliseconds.check(Schema.isGreaterThanOrEqualTo(1000, { expected: "1s or more" }))),
  /** The most unfinished runs of each kind of trigger. */
  max_runs: Schema.optionalKey(Schema.Int.check(Schema.isGreaterThan(0)))
})

export type Triggers = Required<typeof Triggers.Type>

export const NO_TRIGGERS: Triggers = { jira: [], github: [], ci_fix: false, interval: 60_000, max_runs: 3 }

export const hasTriggers = ({ ci_fix, github, jira }: Triggers): boolean => ci_fix || jira.length + github.length > 0
