/** Lets a confined program start a server that runs outside, through a Unix socket. */
import { Effect, type Scope } from "effect"
import { type ChildProcess, spawn } from "node:child_process"
import { closeSync, openSync } from "node:fs"
import { createServer } from "node:net"
import { type Program, SpawnFailed } from "../../services/system/Processes.ts"

const MOST_AT_ONCE = 8

/** For `node -e`, with the socket as its argument. */
export const CLIENT =
  'const s=require("net").connect(process.argv[1]);process.stdin.pipe(s).pipe(process.stdout);s.on("close",()=>process.stdin.destroy())'

/** Each connection gets its own `server`, which must exit when its input ends: that is all it hears if Rick is killed. */
export const listen = Effect.fnUntraced(function* (
  directory: string,
  name: string,
  { args, command, cwd, env }: Program
): Effect.fn.Return<void, SpawnFailed, Scope.Scope> {
  const running = new Set<ChildProcess>()
  const listener = createServer({ pauseOnConnect: true }, (socket) => {
    if (running.size < MOST_AT_ONCE) {
      const child = spawn(command, args, { cwd, env, stdio: [socket, socket, "ignore"] })
      running.add(child)
      for (const event of ["exit", "error"]) child.on(event, () => running.delete(child))
    }
    socket.destroy()
  })
  // A socket's path may have only about a hundred bytes, so the directory goes by its descriptor.
  const descriptor = yield* Effect.acquireRelease(
    Effect.sync(() => openSync(directory, "r")),
    (opened) =>
      Effect.sync(() => {
        listener.close()
        for (const child of running) child.kill()
        closeSync(opened)
      })
  )
  yield* Effect.callback<void, SpawnFailed>((resume) => {
    listener.on("error", ({ message }) => resume(new SpawnFailed({ message: `Cannot open a socket: ${message}` })))
    listener.listen(`/proc/self/fd/${descriptor}/${name}`, () => resume(Effect.void))
  })
})
