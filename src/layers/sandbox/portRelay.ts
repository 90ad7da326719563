/** Carries `gate.ports` into a network namespace: a Unix socket for each outside, and a listener for each inside. */
import { Effect, type Scope } from "effect"
import { connect, createServer, type Socket } from "node:net"
import { join } from "node:path"
import { SandboxUnavailable } from "../../domain/errors.ts"

/** Runs inside the sandbox as `node -e RELAY DIRECTORY PORTS COMMAND...`, and exits as the command does. */
export const RELAY = `
const net = require("node:net")
const [directory, ports, command, ...args] = process.argv.slice(1)
const relay = (port) => (client) => {
  const outside = net.connect({ path: directory + "/" + port, allowHalfOpen: true })
  client.on("error", () => outside.destroy()).pipe(outside.on("error", () => client.destroy())).pipe(client)
}
const listen = (port, host) =>
  new Promise((done) => net.createServer({ allowHalfOpen: true }, relay(port)).on("error", done).listen(port, host, done))
Promise.all(ports.split(",").flatMap((port) => [listen(+port, "127.0.0.1"), listen(+port, "::1")])).then(() =>
  require("node:child_process").spawn(command, args, { stdio: "inherit" }).on("exit", (code) => process.exit(code ?? 1)))
`

/** Connects the socket `directory/port` to that port on this machine's loopback. */
export const exposePort = (directory: string, port: number): Effect.Effect<void, SandboxUnavailable, Scope.Scope> => {
  const open = new Set<Socket>()
  const server = createServer({ allowHalfOpen: true }, (inside) => {
    const outside = connect({ host: "localhost", port, allowHalfOpen: true })
    for (const socket of [inside, outside]) {
      open.add(socket)
      socket.on("close", () => open.delete(socket)).on("error", () => [inside, outside].forEach((end) => end.destroy()))
    }
    inside.pipe(outside).pipe(inside)
  })
  return Effect.acquireRelease(
    Effect.callback<void, SandboxUnavailable>((resume) => {
      server.once("error", ({ message }) =>
        resume(new SandboxUnavailable({ message: `Cannot pass on port ${port}: ${message}` }))
      )
      server.listen(join(directory, String(port)), () => resume(Effect.void))
    }),
    () =>
      Effect.sync(() => {
        server.close()
        for (const socket of open) socket.destroy()
      })
  )
}
