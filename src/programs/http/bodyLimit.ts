/** Refuses a body that is too large, in words. Effect's own limit drops the connection, so the client hears nothing. */
import { Effect, Stream } from "effect"
import { HttpServerRequest, type HttpServerResponse } from "effect/http"
import { LIMITS, pastLimit } from "../../domain/limits.ts"
import { problem } from "./problem.ts"

type Response = HttpServerResponse.HttpServerResponse

const tooLarge = (): Response => problem(413, pastLimit("The request", LIMITS.request))

export const withinLimit = Effect.fnUntraced(function* <R>(
  route: Effect.Effect<Response, never, R>
): Effect.fn.Return<Response, never, R | HttpServerRequest.HttpServerRequest> {
  const request = yield* HttpServerRequest.HttpServerRequest
  const { headers, method, url } = request
  if (method !== "POST" || headers["transfer-encoding"] === undefined)
    return Number(headers["content-length"]) > LIMITS.request.most ? tooLarge() : yield* route

  // A chunked body has no stated length. It is read to its end, and kept only up to the limit.
  const parts: Array<Uint8Array> = []
  let length = 0
  const keep = (part: Uint8Array): void => {
    length += part.length
    if (length <= LIMITS.request.most) parts.push(part)
  }
  if (yield* Effect.isFailure(Stream.runForEach(request.stream, (part) => Effect.sync(() => keep(part)))))
    return problem(400, "The request broke off. Send it again.")
  if (length > LIMITS.request.most) return tooLarge()
  const whole = new Request(`http://localhost${url}`, { method, headers, body: Buffer.concat(parts) })
  return yield* Effect.provideService(route, HttpServerRequest.HttpServerRequest, HttpServerRequest.fromWeb(whole))
})
