/** The web UI's built files. They hold nothing private, so they need no token. */
import { Effect, FileSystem } from "effect"
import { HttpServerResponse } from "effect/http"
import { extname, join } from "node:path"
import { gzipSync } from "node:zlib"

/** The paths that the app's own router answers. */
const SCREEN = /^\/((runs|waves|dead-letters|events|memory|chat)(\/.*)?)?$/
const FILE = /^\/(assets\/)?\w[\w.-]*$/

const TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
  ".png": "image/png",
  ".woff2": "font/woff2",
  ".webmanifest": "application/manifest+json"
}

const PROTECTIONS = {
  "content-security-policy": [
    "default-src 'none'",
    ...["script", "style", "img", "font", "connect", "manifest", "worker"].map((kind) => `${kind}-src 'self'`),
    ...["base-uri", "form-action", "frame-ancestors"].map((directive) => `${directive} 'none'`)
  ].join("; "),
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff"
}

/** Undefined for a path that is not the UI's. */
export const page = Effect.fnUntraced(function* (
  directory: string,
  path: string,
  encodings: string
): Effect.fn.Return<HttpServerResponse.HttpServerResponse | undefined, never, FileSystem.FileSystem> {
  const file = SCREEN.test(path) ? "/index.html" : path
  const contentType = TYPES[extname(file)]
  if (contentType === undefined || !FILE.test(file)) return undefined
  const bytes = yield* Effect.orElseSucceed((yield* FileSystem.FileSystem).readFile(join(directory, file)), () => null)
  if (bytes === null) return HttpServerResponse.text("The web UI has no such file. Run `rick ui`.", { status: 404 })
  const isZipped = contentType.startsWith("text/") && /\bgzip\b/.test(encodings)
  return HttpServerResponse.uint8Array(isZipped ? gzipSync(bytes) : bytes, {
    contentType,
    headers: {
      ...PROTECTIONS,
      ...(isZipped ? { "content-encoding": "gzip" } : {}),
      vary: "accept-encoding",
      "cache-control": file.startsWith("/assets/") ? "max-age=31536000, immutable" : "no-cache"
    }
  })
})
