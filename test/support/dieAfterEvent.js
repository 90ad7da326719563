// Loaded into the server, which it kills the moment that event number DIE_AFTER_EVENT of run number DIE_IN_RUN is on disk.
import { writeSync } from "node:fs"
import { DatabaseSync } from "node:sqlite"

const LAST_EVENT = "SELECT version, event FROM events WHERE stream = ? ORDER BY version DESC LIMIT 1"

const { prepare } = DatabaseSync.prototype

DatabaseSync.prototype.prepare = function (sql, ...rest) {
  const statement = prepare.call(this, sql, ...rest)
  if (!/^COMMIT/i.test(sql) || !this.location()?.endsWith("/rick.db")) return statement
  for (const method of ["run", "all"]) {
    const commit = statement[method].bind(statement)
    statement[method] = (...args) => {
      const result = commit(...args)
      const last = prepare.call(this, LAST_EVENT).get(Number(process.env.DIE_IN_RUN))
      if (last?.version >= Number(process.env.DIE_AFTER_EVENT)) {
        writeSync(2, `Dying after event ${last.version}, ${JSON.parse(last.event).type}\n`)
        process.kill(process.pid, "SIGKILL")
      }
      return result
    }
  }
  return statement
}
