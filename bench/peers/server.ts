/** A peer's own server, as a child process. */
import { spawn, type SpawnOptions } from "node:child_process"
import { once } from "node:events"
import { readFileSync } from "node:fs"
import { createServer, type Server as Listener } from "node:net"
import { setTimeout } from "node:timers/promises"

export const LOOPBACK = "127.0.0.1"

export interface Server {
  /** In MB, with its children. Proportional set sizes, so a page that they share counts once. */
  memory(): number
  stop(): Promise<void>
}

export const listen = async (listener: Listener, port = 0): Promise<number> => {
  await once(listener.listen(port, LOOPBACK), "listening")
  const address = listener.address()
  return typeof address === "object" && address !== null ? address.port : port
}

export const freePort = async (): Promise<number> => {
  const listener = createServer()
  const port = await listen(listener)
  await once(listener.close(), "close")
  return port
}

/** Tries for up to a minute. */
export const eventually = async <A>(action: () => A | Promise<A>): Promise<A> => {
  for (let tries = 600; ; tries--) {
    try {
      return await action()
    } catch (error) {
      if (tries === 0) throw error
      await setTimeout(100)
    }
  }
}

const kilobytesOf = (pid: string): number =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8")
    .split(" ")
    .filter(Boolean)
    .reduce(
      (sum, child) => sum + kilobytesOf(child),
      Number(/^Pss: +(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))?.[1])
    )

export const startServer = (program: string, args: ReadonlyArray<string>, options: SpawnOptions): Server => {
  const child = spawn(program, args, { env: {}, ...options, stdio: ["ignore", process.stderr, process.stderr] })
  const exited = once(child, "exit")
  // A pass that fails leaves no server behind.
  process.once("exit", () => child.kill("SIGINT"))
  return {
    memory: () => kilobytesOf(String(child.pid)) / 1024,
    stop: async () => {
      child.kill("SIGINT")
      await exited
    }
  }
}
