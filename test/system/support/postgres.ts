// A PostgreSQL server for one test file, on loopback, with its data in a scratch directory.
import { execFileSync, spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import { chownSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs"
import { createServer } from "node:net"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { afterAll, beforeAll } from "vitest"

const VERSIONS = "/usr/lib/postgresql"
export const PASSWORD = "made-up-db-password"

export const program = (name) => join(VERSIONS, String(Math.max(...readdirSync(VERSIONS).map(Number))), "bin", name)

/** PostgreSQL refuses to run as root. */
const account = () => {
  const id = (flag) => Number(execFileSync("id", [flag, "postgres"], { encoding: "utf8" }))
  return process.getuid() === 0 ? { uid: id("-u"), gid: id("-g") } : {}
}

export const freePort = async () => {
  const server = createServer().listen(0, "127.0.0.1")
  await once(server, "listening")
  const { port } = server.address()
  await new Promise((done) => server.close(done))
  return port
}

/** The rows, each an array of texts. */
export const query = (url, statement) =>
  execFileSync(program("psql"), [url, "-XqAt", "-c", statement], {
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 2 ** 28
  })
    .split("\n")
    .filter(Boolean)
    .map((row) => row.split("|"))

export const startPostgres = async () => {
  const directory = mkdtempSync(join(tmpdir(), "rick-postgres-"))
  const options = { ...account(), cwd: directory }
  if (options.uid) chownSync(directory, options.uid, options.gid)
  writeFileSync(join(directory, "password"), PASSWORD)
  const setup = "-D data -U rick -A scram-sha-256 --pwfile=password -E UTF8 --no-locale --no-sync"
  execFileSync(program("initdb"), setup.split(" "), options)
  const port = await freePort()
  const settings = ["-D", "data", "-h", "127.0.0.1", "-p", String(port), "-k", "", "-F"]
  const server = spawn(program("postgres"), settings, { ...options, stdio: "ignore" })
  const origin = `postgres://rick:${PASSWORD}@127.0.0.1:${port}`
  const stop = async () => {
    if (server.kill("SIGQUIT")) await once(server, "exit")
    rmSync(directory, { recursive: true, force: true })
  }
  for (let tries = 0; spawnSync(program("pg_isready"), ["-d", origin]).status !== 0; tries++) {
    if (tries === 600) await stop().then(() => Promise.reject(new Error("PostgreSQL did not start.")))
    await setTimeout(100)
  }
  let count = 0
  const newDatabase = () => {
    query(`${origin}/postgres`, `CREATE DATABASE test${++count}`)
    return `${origin}/test${count}`
  }
  return { newDatabase, stop }
}

/** Returns a function that makes an empty database and gives its URL. */
export const usePostgres = () => {
  let server
  beforeAll(async () => void (server = await startPostgres()))
  afterAll(() => server?.stop())
  return () => server.newDatabase()
}
