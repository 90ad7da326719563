// The GraphQL side of the fake GitHub. Queries run against GitHub's published schema, and errors arrive with status 200.
import { readFileSync } from "node:fs"
import { createRequire } from "node:module"

const require = createRequire(import.meta.url)
let schema

class NotFound extends Error {}

const connection = (site, items, show) => (args) => {
  if (!(args.first >= 1 && args.first <= 100)) throw new Error("A connection needs a `first` between 1 and 100.")
  const start = Number(args.after ?? 0)
  const end = Math.min(start + args.first, start + site.pageSize, items.length)
  return {
    nodes: items.slice(start, end).map((item) => show(site, item)),
    pageInfo: { hasNextPage: end < items.length, endCursor: end > start ? String(end) : null }
  }
}

/** Unlike REST, GraphQL leaves "[bot]" off an app's login. */
const comment = (_, { id, url, body, author, association }) => ({
  databaseId: id,
  fullDatabaseId: String(id),
  url,
  body,
  author: author && { __typename: author.endsWith("[bot]") ? "Bot" : "User", login: author.replace("[bot]", "") },
  authorAssociation: association
})

const thread = (site, item) => ({
  ...item,
  __typename: "PullRequestReviewThread",
  comments: connection(site, item.comments, (_, note) => ({ ...comment(site, note), diffHunk: item.diffHunk }))
})

const found = (thing, what) => {
  if (!thing) throw new NotFound(`Could not resolve to a ${what}.`)
  return thing
}

const root = (site) => ({
  repository: ({ owner, name }) => {
    const wanted = `${owner}/${name}`.toLowerCase()
    const repo = site.repos.find((one) => [one.name, ...one.formerNames].some((was) => was.toLowerCase() === wanted))
    found(repo, `Repository with the name '${owner}/${name}'`)
    return {
      issue: ({ number }) => {
        const closing = new RegExp(`\\b(close[sd]?|fix(e[sd])?|resolve[sd]?) (${repo.name})?#${number}\\b`, "i")
        const pulls = repo.pulls.filter(({ body }) => closing.test(body))
        return { closedByPullRequestsReferences: connection(site, pulls, (_, { url }) => ({ url })) }
      },
      pullRequest: ({ number }) => {
        const pull = repo.pulls.find((one) => one.number === number)
        return {
          reviewThreads: connection(site, found(pull, `PullRequest with the number of ${number}`).threads, thread)
        }
      }
    }
  },
  node: ({ id }) => {
    const threads = site.repos.flatMap(({ pulls }) => pulls).flatMap((pull) => pull.threads)
    const wanted = threads.find((one) => one.id === id)
    return thread(site, found(wanted, `node with the global id of '${id}'`))
  }
})

/** A query that the schema refuses is added to `problems`. */
export const answerGraphql = async (site, { query, variables }, problems) => {
  const { buildClientSchema, graphql } = require("graphql")
  const file = new URL("schema.json", import.meta.resolve("@octokit/graphql-schema"))
  schema ??= buildClientSchema(JSON.parse(readFileSync(file, "utf8")), { assumeValid: true })
  const { data, errors } = await graphql({ schema, source: query, variableValues: variables, rootValue: root(site) })
  const said = errors?.map(({ message, path, originalError }) => {
    if (originalError instanceof NotFound) return { type: "NOT_FOUND", path, message }
    problems.push(`GraphQL: ${message}`)
    return { path, message }
  })
  return { body: { data, errors: said } }
}
