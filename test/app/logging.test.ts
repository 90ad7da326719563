import { Cause, Effect } from "effect"
import { TestConsole } from "effect/testing"
import { expect, it } from "vitest"
import { logging, LogRedaction } from "../../src/app/logging.ts"
import { redact } from "../../src/domain/capture/redact.ts"
import { Environment } from "../../src/services/system/Environment.ts"

it("keeps secrets out of the log, in a message, an object or a cause", async () => {
  const secret = "q7Lx93vTzR41mWpa"
  const url = `postgres://user:${secret}@db.invalid/app`
  const [line] = await Effect.logWarning(
    url,
    'a="b',
    { password: secret },
    Cause.die(`Failed:\nAPI_KEY="${secret}"`)
  ).pipe(
    Effect.andThen(TestConsole.errorLines),
    Effect.provide([logging("RICK_LOG_LEVEL"), TestConsole.layer]),
    Effect.provideService(Environment, { variables: {} }),
    Effect.provideService(LogRedaction, redact),
    Effect.runPromise
  )
  expect(line).not.toContain(secret)
  expect(line).toMatch(/level=WARN .*a=\\"b.*password.*Failed:\\nAPI_KEY/)
})
