/** Who may talk to the server. A web page must not be able to, even through a name that it points at this machine. */
import { createHash, timingSafeEqual } from "node:crypto"
import { isIP } from "node:net"

export interface Denial {
  readonly status: 401 | 403
  readonly message: string
}

type Headers = Readonly<Record<string, string | undefined>>

/** `names` are the host names that the server answers to, besides localhost and addresses, which cannot be rebound. */
export const checkOrigin = ({ host = "", origin }: Headers, names: ReadonlyArray<string>): Denial | undefined => {
  const name = host.toLowerCase().replace(/:\d+$/, "")
  if (name !== "localhost" && isIP(name.replace(/^\[(.*)\]$/, "$1")) === 0 && !names.includes(name)) {
    return { status: 403, message: "This server does not answer to that Host. Use the URL in server.json." }
  }
  return origin === undefined || origin.toLowerCase() === `http://${host.toLowerCase()}`
    ? undefined
    : { status: 403, message: "Requests from other origins are not allowed." }
}

const digest = (text: string): Buffer => createHash("sha256").update(text).digest()

export const isSame = (given: string, secret: string): boolean => timingSafeEqual(digest(given), digest(secret))

export const checkToken = ({ authorization = "" }: Headers, token: string): Denial | undefined =>
  isSame(/^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? "", token)
    ? undefined
    : {
        status: 401,
        message: "Send `Authorization: Bearer <token>`. The token is in the file `token` under RICK_HOME."
      }
