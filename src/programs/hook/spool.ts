import { mkdirSync, renameSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { MEMORY_DIRECTORY, SPOOL_DIRECTORY, type Turn } from "../../domain/capture/turn.ts"

/** Leaves a turn for whichever process next opens the memory. The file appears whole or not at all. */
export const spool = (root: string, turn: Turn): void => {
  const directory = join(root, MEMORY_DIRECTORY, SPOOL_DIRECTORY)
  mkdirSync(directory, { recursive: true, mode: 0o700 })
  const name = join(directory, `${turn.at}-${process.pid}-${turn.id}`)
  writeFileSync(`${name}.tmp`, `${JSON.stringify(turn)}\n`, { mode: 0o600 })
  renameSync(`${name}.tmp`, `${name}.jsonl`)
}
