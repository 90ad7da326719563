/** Sorts any agent's tool call into a command, an edit, a read or something else. */
import type { Activity } from "./activity.ts"
import { listAt, stringAt } from "./loose.ts"

export interface ToolCall {
  readonly key: string
  readonly tool: string
  readonly input: unknown
  readonly output: string
  readonly failed: boolean
}

const SHELLS = /^(bash|powershell|shell|shell_command|exec_command|run_shell_command)$/i
const EDITORS = /^(write|edit|multiedit|notebookedit|write_file|replace|apply_patch|patch)$/i
const READERS = /^(read|grep|glob|ls|list|read_file|read_many_files|list_directory|grep_search|search_file_content)$/i

/** Each agent puts its own prefix before an MCP tool's name. */
const OWN_TOOL = /(^|[_.:/-])rick_/
const OWN_COMMAND = /(^|[\s/\\;&|("'])(rick|dist[/\\]main\.js)["']?\s+(--json\s+)?memory\b/

const firstOf = (input: unknown, ...names: ReadonlyArray<string>): string =>
  names.map((name) => stringAt(input, name)).find(Boolean) ?? ""

const linesOf = (text: string): ReadonlyArray<string> => (text === "" ? [] : text.replace(/\n$/, "").split("\n"))

/** Agents quote unchanged lines around an edit to place it. Those are left out. */
const replacement = (edit: unknown): string => {
  const before = linesOf(firstOf(edit, "old_string", "oldString"))
  const after = linesOf(firstOf(edit, "new_string", "newString", "new_source", "content"))
  const shorter = Math.min(before.length, after.length)
  let start = 0
  while (start < shorter && before[start] === after[start]) start++
  let end = 0
  while (start + end < shorter && before.at(-1 - end) === after.at(-1 - end)) end++
  const marked = (sign: string, lines: ReadonlyArray<string>): ReadonlyArray<string> =>
    lines.slice(start, lines.length - end).map((line) => sign + line)
  return [...marked("-", before), ...marked("+", after)].join("\n")
}

/** The lines of a patch or unified diff that add or remove something. */
export const changedLines = (patch: string): string => (patch.match(/^(?!--- |\+\+\+ )[-+].*/gm) ?? []).join("\n")

const editOf = (input: unknown): Pick<Activity, "text" | "paths"> => {
  const patch = firstOf(input, "command", "patchText", "input")
  if (patch === "") return { text: [input, ...listAt(input, "edits")].map(replacement).filter(Boolean).join("\n") }
  const headers = patch.matchAll(/^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)/gm)
  return { text: changedLines(patch), paths: [...headers].map(([, path = ""]) => path) }
}

export const SIGNS_OF_FAILURE =
  /^(?:\w*Error\b|error(?:\[\w+\])?:|fatal:|panic:|FAIL|not ok |Traceback |npm (?:ERR!|error))|\b[1-9]\d* (?:failed|failing)\b|: error\b|: command not found/m

/** For a command that exited 0, which says nothing if it was piped or left running. Undefined when there is no telling. */
const hasFailed = (command: string, input: unknown, output: string): boolean | undefined => {
  if (
    typeof input === "object" &&
    input !== null &&
    Object.entries(input).some(([name, on]) => name.endsWith("background") && on === true)
  )
    return undefined
  if (!/\||;/.test(command)) return false
  return SIGNS_OF_FAILURE.test(output) || (/\|\s*(grep|head|wc|\|)/.test(command) ? undefined : false)
}

/** Undefined for Rick's own tools and commands, whose results came from memory in the first place. */
export const fromToolCall = ({ failed, input, key, output, tool }: ToolCall): Activity | undefined => {
  if (tool === "" || OWN_TOOL.test(tool)) return undefined
  if (SHELLS.test(tool)) {
    const command = firstOf(input, "command", "cmd")
    return OWN_COMMAND.test(command)
      ? undefined
      : { kind: "command", key, tool, command, failed: failed || hasFailed(command, input, output), text: output }
  }
  const path = firstOf(input, "file_path", "filePath", "notebook_path", "absolute_path", "path")
  const call = { key, tool, failed, paths: path === "" ? [] : [path] }
  if (READERS.test(tool)) return { ...call, kind: "read", text: "" }
  if (!EDITORS.test(tool)) return { ...call, kind: "tool", text: output }
  const edit = { ...call, ...editOf(input) }
  // An edit that failed changed nothing.
  return failed ? { ...edit, kind: "tool", text: output } : { ...edit, kind: "edit" }
}
