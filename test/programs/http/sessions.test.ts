import { expect, it } from "vitest"
import { makeSessions } from "../../../src/programs/http/sessions.ts"

const MINUTE = 60_000
const DAY = 1440 * MINUTE
const host = "127.0.0.1:58077"

it("lets a link and a session expire, and keeps a session to its own port", () => {
  const sessions = makeSessions("token")
  const redeem = (now) => sessions.redeem(sessions.invite({}, 0), { host, cookies: {}, now })
  expect(redeem(2 * MINUTE)).toBeUndefined()

  const { cookie, session } = redeem(MINUTE)
  const [name, value] = cookie.split(/[=;]/)
  const accepts = (visit) =>
    makeSessions("token").isSignedIn(session.key, { host, cookies: { [name]: value }, now: 29 * DAY, ...visit })
  expect(accepts({})).toBe(true)
  expect(accepts({ now: 31 * DAY })).toBe(false)
  expect(accepts({ now: 31 * DAY, cookies: { [name]: `9${value}` } })).toBe(false)
  expect(accepts({ host: "127.0.0.1:3000", cookies: { rick_3000: value } })).toBe(false)
})
