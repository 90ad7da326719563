/** What Rick adds to an agent's settings, and how it knows those entries again after it has moved or been upgraded. */
import { Result } from "effect"
import { listAt, stringAt, valueAt } from "../../../domain/capture/loose.ts"
import * as Json from "./jsonEdits.ts"

/** A change to a file's text. It fails with what is wrong with the file. */
export type Edit = (text: string) => Result.Result<string, string>

export interface Entry {
  readonly add: Edit
  readonly remove: Edit
}

export const SERVER_NAME = "rick"

export const NAME_TAKEN = `it has another MCP server named "${SERVER_NAME}"`

/** The program and its arguments, which opencode keeps in one list. */
export const commandOf = (server: unknown): ReadonlyArray<string> =>
  [valueAt(server, "command"), listAt(server, "args")].flat().map((word) => stringAt(word))

export const isOurServer = (server: unknown): boolean =>
  /(^|[/\\])(dist[/\\]main\.js|rick)\nmcp(\n|$)/m.test(commandOf(server).join("\n"))

const inJson = (path: Json.Path, edits: Entry): Entry => ({
  add: (text) => {
    const json = text.trim() === "" ? "{}\n" : text
    const problem = Json.problemIn(json) ?? Json.obstacleTo(json, path)
    return problem === undefined ? edits.add(json) : Result.fail(problem)
  },
  remove: (text) => {
    const problem = text.trim() === "" ? undefined : Json.problemIn(text)
    return problem === undefined ? edits.remove(text) : Result.fail(problem)
  }
})

/** Keys that the user has added to the entry, such as `env`, stay. */
export const jsonServer = (
  servers: Json.Path,
  fields: Readonly<Record<string, unknown>>,
  isRemovable = isOurServer
): Entry => {
  const path = [...servers, SERVER_NAME]
  return inJson(path, {
    add: (text) => {
      const existing = Json.get(text, path)
      if (existing === undefined) return Result.succeed(Json.set(text, path, fields))
      if (!isOurServer(existing)) return Result.fail(NAME_TAKEN)
      return Result.succeed(
        Object.entries(fields).reduce((json, [key, value]) => Json.set(json, [...path, key], value), text)
      )
    },
    remove: (text) => Result.succeed(isRemovable(Json.get(text, path)) ? Json.remove(text, path) : text)
  })
}

export const jsonPlugin = (url: string): Entry => {
  const plugins = (text: string): ReadonlyArray<unknown> => listAt(Json.get(text, ["plugin"]))
  const isOurs = (plugin: unknown): boolean => /^file:.*\/dist\/opencode\.js$/.test(stringAt(plugin))
  return inJson(["plugin", 0], {
    add: (text) => {
      const index = plugins(text).findIndex(isOurs)
      return Result.succeed(Json.set(text, ["plugin", index < 0 ? plugins(text).length : index], url))
    },
    remove: (text) => Result.succeed(Json.remove(text, ["plugin", plugins(text).findIndex(isOurs)]))
  })
}

const OUR_HOOK = /dist[/\\]hook\.cjs["']? (claude|codex|gemini)$/

/** Claude Code, Codex and Gemini CLI all keep a list of groups for each event, and a list of hooks in each group. */
export const jsonHook = (event: string, hook: { readonly command: string; readonly timeout: number }): Entry => {
  const groups = (text: string): ReadonlyArray<unknown> => listAt(Json.get(text, ["hooks", event]))
  const find = (text: string): Json.Path | undefined =>
    groups(text).flatMap((group, outer) =>
      listAt(group, "hooks").flatMap((entry, inner) =>
        OUR_HOOK.test(stringAt(entry, "command")) ? [["hooks", event, outer, "hooks", inner]] : []
      )
    )[0]
  return inJson(["hooks", event, 0], {
    add: (text) => {
      const path = find(text)
      return Result.succeed(
        path === undefined
          ? Json.set(text, ["hooks", event, groups(text).length], { hooks: [{ type: "command", ...hook }] })
          : Json.set(text, [...path, "command"], hook.command)
      )
    },
    remove: (text) => {
      const path = find(text)
      if (path === undefined) return Result.succeed(text)
      const isAlone = listAt(Json.get(text, path.slice(0, 4))).length === 1
      return Result.succeed(Json.remove(text, isAlone ? path.slice(0, 3) : path))
    }
  })
}
