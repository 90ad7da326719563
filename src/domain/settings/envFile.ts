/**
 * The `env` file. Node's own `parseEnv` passes over lines that it cannot read, cuts a value at any #, and takes the
 * next line for the value of `NAME= `. No complaint quotes the file, which holds secrets.
 */
import { Result } from "effect"
import { Refused } from "../errors.ts"
import { asSeen } from "../text.ts"
import type { Variables } from "./variables.ts"

const NOTHING = /[ \t]*(?:#[^\n]*)?(?:\n|$)/y
const NAME = /[ \t]*(?:export[ \t]+)?([A-Za-z_][\w.-]*)[ \t]*=/y
const QUOTED = /[ \t]*(?:"([^"\\]*(?:\\[^][^"\\]*)*)"|'([^']*)'|`([^`]*)`|[“”„‘’]([^“”‘’\n]*)[“”‘’])/y
const BARE = /(?![ \t]*["'`“”„‘’])(?:[^\n#]|(?<![ \t])#)*/y

const EXPANSION = /\$[({]|(?:^|:)\$[A-Za-z_]/
const OURS = /^(?:(?:rick|simple_rick|jira|confluence|github)_|[a-z]+_api_key$)/i

const unescaped = (text: string): string => text.replace(/\\([n"\\$])/g, (_, next) => (next === "n" ? "\n" : next))

/** Of two lines with one name, the last counts, as in a shell. */
export const decodeEnv = (file: string, written: string): Result.Result<Variables, Refused> => {
  const text = asSeen(written)
  const entries: Array<readonly [string, string]> = []
  let position = 0
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = position
    const match = pattern.exec(text)
    position += match?.[0].length ?? 0
    return match
  }
  const refuse = (message: string): Result.Result<never, Refused> =>
    Result.fail(new Refused({ message: `${file}:${text.slice(0, position).split("\n").length}: ${message}` }))

  while (position < text.length) {
    if (take(NOTHING)) continue
    const name = take(NAME)?.[1]
    if (name === undefined) return refuse("Expected NAME=value. Correct the line, or start it with #.")
    if (OURS.test(name) && name !== name.toUpperCase()) return refuse("This name is not read. Write it in capitals.")
    const [, double, single, backticks, curly] = take(QUOTED) ?? []
    const loose = double ?? backticks ?? curly ?? (single === undefined ? take(BARE)?.[0].trim() : "")
    if (loose === undefined) return refuse("A quote is not closed. Close it.")
    if (EXPANSION.test(loose.replaceAll("\\$", "")))
      return refuse("Variables and commands are not expanded. Write the value out, or keep its $ in single quotes.")
    if (!take(NOTHING)) return refuse("There is text after the closing quote. Put the whole value in quotes.")
    entries.push([name, single ?? (double === undefined ? loose : unescaped(double))])
  }
  return Result.succeed(Object.fromEntries(entries))
}
