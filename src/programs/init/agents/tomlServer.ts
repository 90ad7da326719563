/** Rick's table in Codex's `config.toml`. The edit is made on the text, and the parser then checks what it did. */
import { Result } from "effect"
import * as Toml from "effect/encoding/Toml"
import { isDeepStrictEqual } from "node:util"
import { valueAt } from "../../../domain/capture/loose.ts"
import { commandOf, type Entry, isOurServer, NAME_TAKEN, SERVER_NAME } from "./entries.ts"

const HEADER = `[mcp_servers.${SERVER_NAME}]`

/** The table or one of its subtables, with the blank line before it, up to its last line that is not a comment. */
const TABLES =
  /(?:^\r?\n)?^[ \t]*\[mcp_servers\.["']?rick["']?(?:\.[^\]\n]+)?\].*(?:(?:\r?\n[ \t]*(?:#.*)?)*\r?\n[ \t]*[^\s#[].*)*(?:\r?\n)?/gm
const COMMAND = /^([ \t]*command[ \t]*=[ \t]*)(?:"(?:\\.|[^"\\])*"|'[^']*')/m
const ARGS = /^([ \t]*args[ \t]*=[ \t]*)\[(?:"(?:\\.|[^"\\])*"|'[^']*'|[^\]"'])*\]/m

const UNUSUAL = `Rick can only edit "mcp_servers" as tables, such as ${HEADER}`

const serverIn = (text: string): Result.Result<unknown, string> =>
  Toml.parse(text).pipe(
    Result.map((config) => valueAt(config, "mcp_servers", SERVER_NAME)),
    Result.mapError(({ message }) => message)
  )

/** All that the file says, but for Rick's server. */
const restOf = (text: string): unknown => {
  const { mcp_servers: servers, ...settings } = Result.getOrElse(Toml.parse(text), () => ({ mcp_servers: {} }))
  return [settings, Object.entries(servers ?? {}).filter(([name]) => name !== SERVER_NAME)]
}

const checked = (
  before: string,
  after: string,
  isRight: (server: unknown) => boolean
): Result.Result<string, string> => {
  const server = serverIn(after)
  return Result.isSuccess(server) && isRight(server.success) && isDeepStrictEqual(restOf(before), restOf(after))
    ? Result.succeed(after)
    : Result.fail(UNUSUAL)
}

export const tomlServer = (args: ReadonlyArray<string>): Entry => {
  // A JSON string is also a TOML string.
  const list = `[${args.map((arg) => JSON.stringify(arg)).join(", ")}]`
  const isCurrent = (server: unknown): boolean => isDeepStrictEqual(commandOf(server), ["node", ...args])

  const appended = (text: string): string => {
    const gap = text === "" ? [] : text.endsWith("\n") ? [""] : ["", ""]
    return text + [...gap, HEADER, 'command = "node"', `args = ${list}`, ""].join(text.includes("\r\n") ? "\r\n" : "\n")
  }
  const updated = (text: string): string =>
    text.replace(TABLES, (table) => table.replace(COMMAND, '$1"node"').replace(ARGS, (_, key: string) => key + list))

  return {
    add: (text) =>
      Result.flatMap(serverIn(text), (server) => {
        if (server === undefined) return checked(text, appended(text), isCurrent)
        if (!isOurServer(server)) return Result.fail(NAME_TAKEN)
        return isCurrent(server) ? Result.succeed(text) : checked(text, updated(text), isCurrent)
      }),
    remove: (text) =>
      Result.flatMap(serverIn(text), (server) =>
        isOurServer(server)
          ? checked(text, text.replace(TABLES, ""), (left) => left === undefined)
          : Result.succeed(text)
      )
  }
}
