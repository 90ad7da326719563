/** The pull requests that close an issue. Only the GraphQL API lists them. */
import { Effect, Schema } from "effect"
import type { TrackerFailed } from "../../../domain/tracker/failure.ts"
import type { Numbered } from "../../../domain/tracker/github.ts"
import type { Api, Http } from "../http.ts"
import { askGraphql } from "./graphql.ts"

const QUERY = `query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    issue(number: $number) { pulls: closedByPullRequestsReferences(first: 100, includeClosedPrs: true) { nodes { url } } }
  }
}`

const Pulls = Schema.Struct({ nodes: Schema.Array(Schema.Struct({ url: Schema.String })) })
const Data = Schema.Struct({ repository: Schema.Struct({ issue: Schema.Struct({ pulls: Pulls }) }) })

export const readClosingPulls = (
  http: Http,
  api: Api,
  { number, repo }: Numbered
): Effect.Effect<ReadonlyArray<string>, TrackerFailed> => {
  const [owner, name] = repo.split("/")
  const ask = askGraphql(http, api, `the pull requests for ${repo}#${number}`)
  return Effect.map(ask(QUERY, { owner, name, number }, Data), ({ repository }) =>
    repository.issue.pulls.nodes.map(({ url }) => url)
  )
}
