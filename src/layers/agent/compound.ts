/** Agents judge each part of a compound command by itself, so each part needs a rule of its own. */

/** One command of a list or pipeline: quoted text, escapes and redirections such as `2>&1` do not end it. */
const SIMPLE_COMMAND = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[<>]&|&>|[^;&|\n])+/g

/** None for a simple command. A part takes no further arguments: `rm -rf dist && tsc` is no leave to remove more. */
export const partsOf = (command: string): ReadonlyArray<string> => {
  const parts = (command.match(SIMPLE_COMMAND) ?? []).map((part) => part.trim()).filter(Boolean)
  return parts.length > 1 ? parts : []
}
