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

it.each([
  "POSTGRES_PASSWORD: VALUE",
  "spring.datasource.password=VALUE",
  "password = VALUE",
  'SECRET_KEY = "VALUE"',
  "https://example.invalid/a?token=VALUE&b=1",
  "export DB_PASS=VALUE",
  "curl -s -u admin:VALUE localhost",
  'curl -H "X-API-Key: VALUE"',
  "Cookie: a=1; session=VALUE",
  "mysql -u root -pVALUE app",
  "docker login --password VALUE",
  "sshpass -p VALUE ssh",
  "redis-cli -h cache -a VALUE",
  "npm config set //example.invalid/:_authToken VALUE",
  `-----BEGIN PRIVATE${" "}KEY-----\n+VALUEVALUE`
])("takes the value out of %j", (text) =>
  expect(redact(text.replaceAll("VALUE", "hunter2hunter"))).not.toContain("hunter2")
)

it.each([
  "const API_KEY = process.env.API_KEY",
  'SECRET_KEY = os.environ["KEY"]',
  "password = sha256(input)",
  "PASSWORD: string",
  "if (user.password==other) {",
  "max_token = 100000000",
  "mysql --port 3306 --password-file x",
  "docker run -p 8080:80 app"
])("leaves the code %j alone", (text) => expect(redact(text)).toBe(text))
