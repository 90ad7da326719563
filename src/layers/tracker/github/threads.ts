/** Review threads. Only the GraphQL API says whether one is resolved. */
import { Clock, Effect, Schema } from "effect"
import { TrackerFailed } from "../../../domain/tracker/failure.ts"
import type { Comment, Numbered, Thread } from "../../../domain/tracker/github.ts"
import { allPages, type Api, decode, type Http, type Page, refusal, type Request } from "../http.ts"
import { authorOf } from "./answers.ts"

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
const Errors = Schema.Struct({
  errors: Schema.optionalKey(Schema.Array(Schema.Struct({ type: Schema.optionalKey(Schema.String) })))
})

/** Errors arrive with status 200. This is the status that REST gives for each. One with no type is most often a timeout. */
const STATUSES: Readonly<Record<string, number>> = { NOT_FOUND: 404, FORBIDDEN: 403, INSUFFICIENT_SCOPES: 403, "": 502 }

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
  const ask = Effect.fnUntraced(function* <A>(query: string, variables: object, data: Schema.Decoder<A>) {
    const request: Request = {
      method: "POST",
      path: `${api.url.replace(/\/api\/v3$/, "/api")}/graphql`,
      body: { query, variables },
      reads: true,
      about: `the review threads of ${repo}#${number}`
    }
    const answer = yield* http.text(api, request)
    const [error] = (yield* decode(api, answer, Errors)).body.errors ?? []
    if (error === undefined) return (yield* decode(api, answer, Schema.Struct({ data }))).body.data
    if (!error.type?.startsWith("RATE_LIMIT"))
      return yield* refusal(api, request, { ...answer, status: STATUSES[error.type ?? ""] ?? 422 })
    const reset = Number(answer.headers["x-ratelimit-reset"]) * 1000
    const until = new Date(reset || (yield* Clock.currentTimeMillis) + 60_000).toISOString()
    const message = `GitHub is limiting requests. Try again after ${until}.`
    return yield* new TrackerFailed({ kind: "limited", message, until })
  })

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
