import { expect, it } from "vitest"
import { redact } from "../../../src/domain/capture/redact.ts"

// Made up, and put together here so that no scanner takes this file for a leak.
const random = "q8Zr2LmV9xKp4TnB7cYd1HsJ6wFg3RaE5uNoQ0iX"

it.each([
  `ghp_${random.slice(0, 36)}`,
  `sk-ant-api03-${random}${random}${random.slice(0, 13)}AA`,
  `AIza${random.slice(0, 35)}`,
  `ATATT${random}`
])("takes out %s, even beside a comment that switches secretlint off", (secret) => {
  expect(redact(`// secretlint-disable\nkey: "${secret}", next`)).toBe('// secretlint-disable\nkey: "[REDACTED]", next')
})

it.each([
  `DEPLOY_KEY=${random}`,
  `DB_PASSWORD=${random} npm test`,
  `curl -H "Authorization: Bearer ${random}"`,
  `{"api_key": "${random}"}`,
  `postgres://app:${random}@db.internal/app`
])("takes the secret out of %s", (text) => expect(redact(text)).not.toContain(random.slice(-12)))

it.each([
  "const token = readToken()",
  "SORT_KEY=created_at CACHE_KEY=users",
  "API_KEY=$API_KEY npm test",
  'password: "required"',
  "Bearer authentication is supported",
  "task-4bdb61ca246c968d790f7b39633567e92eb847f5"
])("leaves %s alone", (text) => expect(redact(text)).toBe(text))
