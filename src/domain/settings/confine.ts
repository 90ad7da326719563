/** What agents and setup may reach from their confinement, and what a user is told when it may be in the way. */
import { Schema } from "effect"
import { Entries, key } from "./key.ts"

const FORMS = "absolute, from ~ or a $VARIABLE, or relative to your checkout"

export const ConfineSettings = Schema.Struct({
  read: key(Entries, `Paths that agents, setup and git hooks may read: ${FORMS}.`),
  write: key(Entries, `Paths that agents, setup and git hooks may read and write: ${FORMS}.`),
  setup: key(Entries, "Paths that only setup may read, such as ~/.npmrc, ~/.ssh or $SSH_AUTH_SOCK.")
})

export const REFUSED_WRITE = /read-only file system|\bEROFS\b/i
const OUT_OF_REACH =
  /permission denied|EACCES|no such file|ENOENT|not found|nonexistent|cannot (find|open)|\bE?40[134]\b|auth|host key|could not read|bwrap:/i

export const HINTS = {
  agent:
    "Agents are confined. If this one needs a path outside its workspace, add it to `confine.read` or `confine.write`.",
  login: "Agents are confined, so a login that is kept in a keyring or with cloud credentials needs `confine.read`.",
  setup:
    "Setup is confined. If it needs credentials or another path, add them to `confine.setup` (such as ~/.npmrc or ~/.ssh) or `confine.write`."
}

/** Adds the hint to a failure that confinement could have caused. */
export const hinted = (message: string, hint: string): string =>
  REFUSED_WRITE.test(message) || OUT_OF_REACH.test(message) ? `${message}\n${hint}` : message
