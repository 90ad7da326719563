/** What a server tells its clients about itself. */
import { Result, Schema } from "effect"
import { Refused } from "../errors.ts"

export const DEFAULT_ADDRESS: Address = { host: "127.0.0.1", port: 58_077 }
const DEFAULT_GRPC_PORT = 59_077

/** For the Node that Rick starts its server on. Unbounded, V8 keeps up to 128 MB for young garbage, and is no faster. */
export const SERVER_NODE_FLAGS: ReadonlyArray<string> = ["--max-semi-space-size=16"]

/** How `serve` exits when another server holds the same `RICK_HOME`. */
export const ALREADY_RUNNING_EXIT_CODE = 75

/** `server.json`. */
export const ServerInfo = Schema.Struct({
  url: Schema.String,
  /** `HOST:PORT`. */
  grpc: Schema.NullOr(Schema.String),
  pid: Schema.Int,
  version: Schema.String
})
export type ServerInfo = typeof ServerInfo.Type

/** The answer to `GET /healthz`. */
export const Health = Schema.Struct({
  status: Schema.Literals(["ok", "stopping"]),
  pid: Schema.Int,
  version: Schema.String,
  idle: Schema.Boolean
})
export type Health = typeof Health.Type

export interface Address {
  readonly host: string
  readonly port: number
}

/** `HOST:PORT`, `[IPV6]:PORT`, or `:PORT` and `PORT` for loopback. */
export const parseAddress = (text: string): Result.Result<Address, Refused> => {
  const [, bracketed, plain, port] = /^(?:\[([\da-f:.]+)\]:|([\w.-]*):)?(\d{1,5})$/i.exec(text.trim()) ?? []
  return port === undefined || Number(port) > 65_535
    ? Result.fail(new Refused({ message: `"${text}" is not an address. Use HOST:PORT, such as 127.0.0.1:58077.` }))
    : Result.succeed({ host: bracketed ?? (plain || DEFAULT_ADDRESS.host), port: Number(port) })
}

/** On loopback wherever HTTP is. A server that is asked for any free port is one of several, so it takes two. */
export const defaultGrpcAddress = (http: Address): Address => ({
  host: DEFAULT_ADDRESS.host,
  port: http.port === 0 ? 0 : DEFAULT_GRPC_PORT
})

/** Where a client on this machine reaches a server that listens on `address`. */
export const authorityOf = ({ host, port }: Address): string => {
  const reachable = host === "0.0.0.0" || host === "::" ? DEFAULT_ADDRESS.host : host
  return `${reachable.includes(":") ? `[${reachable}]` : reachable}:${port}`
}

export const urlOf = (address: Address): string => `http://${authorityOf(address)}`
