/** How one batch of texts is sent to each kind of embedding API. Each returns the vectors in the order of the texts. */
import { Effect, Schema } from "effect"
import { HttpClient, HttpClientRequest, HttpClientResponse } from "effect/http"
import { type Connection, openAiClient, type SendError } from "./connection.ts"
import { type Chosen, type EmbeddingApi, traitsOf } from "./providers.ts"

type Vectors = ReadonlyArray<ReadonlyArray<number>>

type Protocol = (
  connection: Connection,
  api: Chosen<EmbeddingApi>,
  texts: ReadonlyArray<string>,
  as: "query" | "document"
) => Effect.Effect<Vectors, SendError>

const Values = Schema.Array(Schema.Finite)
const Indexed = Schema.Struct({ data: Schema.Array(Schema.Struct({ index: Schema.Int, embedding: Values })) })
const GoogleAnswer = Schema.Struct({ embeddings: Schema.Array(Schema.Struct({ values: Values })) })

/** A gap in the numbering leaves an empty vector, which fails the check of widths. */
const inOrder = ({ data }: typeof Indexed.Type): Vectors => {
  const byIndex = new Map(data.map(({ embedding, index }) => [index, embedding]))
  return data.map((_, index) => byIndex.get(index) ?? [])
}

const post = (
  { http, url }: Connection,
  path: string,
  headers: Readonly<Record<string, string | undefined>>,
  body: object
): Effect.Effect<HttpClientResponse.HttpClientResponse, SendError> =>
  HttpClient.filterStatusOk(http).execute(
    HttpClientRequest.bodyJsonUnsafe(HttpClientRequest.post(url + path, { headers }), body)
  )

const openai: Protocol = (connection, { model }, input) =>
  openAiClient(connection).pipe(
    Effect.flatMap((client) => client.createEmbedding({ model, input })),
    // The client also admits base64, which is not asked for.
    Effect.flatMap(Schema.decodeUnknownEffect(Indexed)),
    Effect.map(inOrder)
  )

/** Nearly OpenAI's, but with `input_type`, and a `usage` that OpenAI's client cannot decode. */
const voyage: Protocol = (connection, { model }, input, as) =>
  post(connection, "/embeddings", { authorization: `Bearer ${connection.key}` }, { model, input, input_type: as }).pipe(
    Effect.flatMap(HttpClientResponse.schemaBodyJson(Indexed)),
    Effect.map(inOrder)
  )

const google: Protocol = (connection, api, texts, as) => {
  const model = `models/${encodeURIComponent(api.model.replace(/^models\//, ""))}`
  // A request each: several parts in one request are merged into one vector.
  const requests = texts.map((text) => ({
    model,
    content: { parts: [{ text }] },
    outputDimensionality: api.dimensions,
    taskType: traitsOf(api.model).taskType ? `RETRIEVAL_${as.toUpperCase()}` : undefined
  }))
  return post(connection, `/${model}:batchEmbedContents`, { "x-goog-api-key": connection.key }, { requests }).pipe(
    Effect.flatMap(HttpClientResponse.schemaBodyJson(GoogleAnswer)),
    Effect.map(({ embeddings }) => embeddings.map(({ values }) => values))
  )
}

export const PROTOCOLS: Readonly<Record<EmbeddingApi["protocol"], Protocol>> = { openai, google, voyage }
