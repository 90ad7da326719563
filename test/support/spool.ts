import { existsSync, readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"

/** The turns that the hook has left in a project, in order. */
export const spooled = (root) => {
  const directory = join(root, ".simple-rick/spool")
  const names = existsSync(directory) ? readdirSync(directory).toSorted() : []
  return names.map((name) => JSON.parse(readFileSync(join(directory, name), "utf8")))
}

/** A turn in one line, for comparing whole conversations. */
export const summary = ({ command, failed, files = [], kind, text }) =>
  [failed && "failed", kind, command, ...files, text && `"${text.trim()}"`].filter(Boolean).join(" ")
