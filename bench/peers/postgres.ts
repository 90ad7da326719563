/** PostgreSQL with its default settings, on loopback, with its data in a scratch directory. */
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import { chownSync, existsSync, readdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { eventually, freePort, LOOPBACK, type Server, startServer } from "./server.ts"

const VERSIONS = "/usr/lib/postgresql"
const PASSWORD = crypto.randomUUID()

/** The directory of the newest version that Debian's packages installed. */
export const postgresPrograms = (): string | undefined =>
  existsSync(VERSIONS) ? join(VERSIONS, String(Math.max(...readdirSync(VERSIONS).map(Number))), "bin") : undefined

const idOf = (flag: string): number => Number(execFileSync("id", [flag, "postgres"], { encoding: "utf8" }))

export interface Postgres extends Server {
  readonly url: string
  setting(name: string): string
}

export const startPostgres = async (cwd: string): Promise<Postgres> => {
  const program = (name: string): string => join(postgresPrograms() ?? assert.fail("Install PostgreSQL."), name)
  // PostgreSQL refuses to run as root.
  const account = process.getuid?.() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : undefined
  if (account) chownSync(cwd, account.uid, account.gid)
  if (!existsSync(join(cwd, "data"))) {
    writeFileSync(join(cwd, "password"), PASSWORD)
    const setup = "-D data -U bench -A scram-sha-256 --pwfile=password -E UTF8 --no-locale"
    execFileSync(program("initdb"), setup.split(" "), { ...account, cwd })
  }
  const port = String(await freePort())
  const args = ["-D", "data", "-h", LOOPBACK, "-p", port, "-k", "", "-c", "log_min_messages=panic"]
  const server = startServer(program("postgres"), args, { ...account, cwd })
  const url = `postgres://bench:${PASSWORD}@${LOOPBACK}:${port}/postgres`
  const setting = (name: string): string =>
    execFileSync(program("psql"), [url, "-XqAt", "-c", `SHOW ${name}`], { encoding: "utf8", stdio: "pipe" }).trim()
  await eventually(() => setting("port"))
  return { ...server, url, setting }
}
