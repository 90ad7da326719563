// The real programs that scripts/install-test-programs provides.
import { existsSync } from "node:fs"
import { delimiter, join } from "node:path"
import { packageDir } from "../../support/scratch.ts"

const missing = (name) => {
  throw new Error(`${name} is missing. Run scripts/install-test-programs.`)
}

/** A path inside `.tools/`. */
export const tool = (path) => {
  const full = join(packageDir, ".tools", path)
  return existsSync(full) ? full : missing(full)
}

/** A program on this process's PATH. */
export const program = (name) =>
  process.env.PATH.split(delimiter)
    .map((directory) => join(directory, name))
    .find(existsSync) ?? missing(name)

export const SYSTEM_PATH = "/usr/bin:/bin"

export const nodeOf = (major) => tool(`node${major}/node_modules/node-linux-${process.arch}/bin/node`)
