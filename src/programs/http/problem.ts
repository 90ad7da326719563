import { HttpServerResponse } from "effect/http"

export const problem = (
  status: number,
  message: string,
  headers?: Record<string, string>
): HttpServerResponse.HttpServerResponse => HttpServerResponse.jsonUnsafe({ error: message }, { status, headers })
