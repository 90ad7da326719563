/** What starts runs with nobody asking. */
import { Schema, SchemaTransformation } from "effect"
import { NonBlankText } from "../schemas.ts"
import { Milliseconds } from "./duration.ts"
import { described, key } from "./key.ts"

const start = {
  repo: key(NonBlankText, "The checkout to work in: a path, or a name under RICK_REPOS_PATH."),
  dag: key(NonBlankText, "The workflow to run. Default: jira-dev or github-dev.")
}

const REPO = /^\s*(?:https?:\/\/[^/]+\/)?([\w.-]+\/[\w.-]+?)(?:\.git|\/issues)?\/?\s*$/
const GitHubRepo = Schema.String.check(Schema.isPattern(REPO, { expected: "owner/name" })).pipe(
  Schema.decode(SchemaTransformation.transform({ decode: (text) => text.replace(REPO, "$1"), encode: (text) => text }))
)

const Query = Schema.Struct({
  jql: described(NonBlankText, "Each ticket that this query finds gets one run."),
  ...start
}).annotate({ expected: '{ jql: "labels = rick" }' })
const Label = Schema.Struct({
  issues: described(GitHubRepo, "The repository whose issues are watched, as owner/name."),
  label: described(NonBlankText, "Each open issue with this label gets one run."),
  ...start
}).annotate({ expected: "{ issues: owner/name, label: rick }" })

export const Triggers = Schema.Struct({
  jira: key(Schema.ArrayEnsure(Query), "Jira queries whose tickets start runs."),
  github: key(Schema.ArrayEnsure(Label), "GitHub labels whose issues start runs."),
  ci_fix: key(Schema.Boolean, "Starts ci-fix when a check fails on a pull request that Rick opened. Default: false."),
  interval: key(
    Milliseconds.check(Schema.isGreaterThanOrEqualTo(1000, { expected: "1s or more" })),
    "The time between polls. Default: 1m."
  ),
  max_runs: key(
    Schema.Int.check(Schema.isGreaterThan(0)),
    "The most unfinished runs of each kind of trigger. Default: 3."
  )
})

export type Triggers = Required<typeof Triggers.Type>

export const NO_TRIGGERS: Triggers = { jira: [], github: [], ci_fix: false, interval: 60_000, max_runs: 3 }

export const hasTriggers = ({ ci_fix, github, jira }: Triggers): boolean => ci_fix || jira.length + github.length > 0
