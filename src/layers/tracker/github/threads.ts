/** Review threads. Only the GraphQL API says whether one is resolved. */
import { Effect, Schema } from "effect"
import type { TrackerFailed } from "../../../domain/tracker/failure.ts"
import type { Comment, Numbered, Thread } from "../../../domain/tracker/github.ts"
import { allPages, type Api, type Http, type Page } from "../http.ts"
import { authorOf } from "./answers.ts"
import { askGraphql } from "./graphql.ts"

const COMMENTS = `
  pageInfo { hasNextPage endCursor }
  nodes { fullDatabaseId url body diffHunk authorAssociation author { __typename login } }`

const THREADS = `query ($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 50, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { id path line isResolved isOutdated comments(first: 50) { ${COMMENTS} } }
      }
    }
  }
}`

const MORE_COMMENTS = `query ($id: ID!, $after: String) {
  node(id: $id) { ... on PullRequestReviewThread { comments(first: 100, after: $after) { ${COMMENTS} } } }
}`

const PageInfo = Schema.Struct({ hasNextPage: Schema.Boolean, endCursor: Schema.NullOr(Schema.String) })

const CommentNode = Schema.Struct({
  fullDatabaseId: Schema.FiniteFromString,
  url: Schema.String,
  body: Schema.String,
  diffHunk: Schema.String,
  authorAssociation: Schema.String,
  author: Schema.NullOr(Schema.Struct({ __typename: Schema.String, login: Schema.String }))
})
const Comments = Schema.Struct({ pageInfo: PageInfo, nodes: Schema.Array(CommentNode) })

const ThreadNode = Schema.Struct({
  id: Schema.String,
  path: Schema.String,
  line: Schema.NullOr(Schema.Finite),
  isResolved: Schema.Boolean,
  isOutdated: Schema.Boolean,
  comments: Comments
})
const Threads = Schema.Struct({ pageInfo: PageInfo, nodes: Schema.Array(ThreadNode) })

const ThreadsData = Schema.Struct({
  repository: Schema.Struct({ pullRequest: Schema.Struct({ reviewThreads: Threads }) })
})
const CommentsData = Schema.Struct({ node: Schema.Struct({ comments: Comments }) })

const pageOf = <A>(of: { pageInfo: typeof PageInfo.Type; nodes: ReadonlyArray<A> }): Page<A, string | null> => ({
  items: of.nodes,
  next: of.pageInfo.hasNextPage ? of.pageInfo.endCursor : undefined
})

const toComment = ({ author, authorAssociation, body, fullDatabaseId, url }: typeof CommentNode.Type): Comment => ({
  id: fullDatabaseId,
  url,
  body,
  // REST spells an app's login with this suffix, and a person may have the name without it.
  author: authorOf(author?.__typename === "Bot" ? `${author.login}[bot]` : author?.login, authorAssociation)
})

export const readThreads = Effect.fnUntraced(function* (
  http: Http,
  api: Api,
  { number, repo }: Numbered
): Effect.fn.Return<ReadonlyArray<Thread>, TrackerFailed> {
  const ask = askGraphql(http, api, `the review threads of ${repo}#${number}`)

  const whole = Effect.fnUntraced(function* ({ comments, line, ...thread }: typeof ThreadNode.Type) {
    const nodes = yield* allPages(api, null, (after: string | null) =>
      after === null
        ? Effect.succeed(pageOf(comments))
        : Effect.map(ask(MORE_COMMENTS, { id: thread.id, after }, CommentsData), ({ node }) => pageOf(node.comments))
    )
    return { ...thread, line: line ?? undefined, diffHunk: nodes[0]?.diffHunk ?? "", comments: nodes.map(toComment) }
  })

  const [owner, name] = repo.split("/")
  const threads = yield* allPages(api, null, (after: string | null) =>
    Effect.map(ask(THREADS, { owner, name, number, after }, ThreadsData), ({ repository }) =>
      pageOf(repository.pullRequest.reviewThreads)
    )
  )
  return yield* Effect.forEach(threads, whole)
})
