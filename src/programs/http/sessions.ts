/**
 * Signing a browser in. A session is a cookie and a key, both derived from the token, so it outlives the server and
 * dies with the token. Browsers send a cookie to every port of its host; the key stays in the page's own origin.
 */
import { createHmac, randomBytes } from "node:crypto"
import { LINK_SECONDS, type Opener, type Session } from "../../domain/api/ui.ts"
import { isSame } from "./guard.ts"

const SESSION_SECONDS = 30 * 24 * 3600

export interface Visit {
  /** The Host header. */
  readonly host: string
  readonly cookies: Readonly<Record<string, string>>
  readonly now: number
}

export interface Sessions {
  /** A code that signs one browser in, soon. */
  invite(opener: Opener, now: number): string
  /** `cookie` is a Set-Cookie header. */
  redeem(code: string, visit: Visit): { readonly session: Session; readonly cookie: string } | undefined
  isSignedIn(key: string, visit: Visit): boolean
}

export const makeSessions = (token: string): Sessions => {
  const invitations = new Map<string, { readonly opener: Opener; readonly expires: number }>()
  const sign = (...parts: ReadonlyArray<string>): string =>
    createHmac("sha256", token).update(JSON.stringify(parts)).digest("hex")
  // Servers on other ports of this host keep their own cookies.
  const cookieName = (host: string): string => `rick_${/:(\d+)$/.exec(host)?.[1] ?? 80}`

  return {
    invite: (opener, now) => {
      for (const [code, { expires }] of invitations) if (expires <= now) invitations.delete(code)
      const code = randomBytes(24).toString("hex")
      invitations.set(code, { opener, expires: now + LINK_SECONDS * 1000 })
      return code
    },
    redeem: (code, { host, now }) => {
      const invitation = invitations.get(code)
      invitations.delete(code)
      if (invitation === undefined || invitation.expires <= now) return undefined
      const value = `${now + SESSION_SECONDS * 1000}.${randomBytes(24).toString("hex")}`
      return {
        session: { key: sign(host, value), opener: invitation.opener },
        cookie: `${cookieName(host)}=${value}; Max-Age=${SESSION_SECONDS}; Path=/ui; HttpOnly; SameSite=Strict`
      }
    },
    isSignedIn: (key, { cookies, host, now }) => {
      const value = cookies[cookieName(host)] ?? ""
      return isSame(key, sign(host, value)) && Number.parseInt(value) > now
    }
  }
}
