// The scripted model, in a network namespace that has nothing but loopback.
import { spawn } from "node:child_process"
import { once } from "node:events"
import { join } from "node:path"
import { onTestFinished } from "vitest"
import { program } from "./programs.ts"

/** `answer` gives the reply to a request's body and path, or nothing for silence. `inside` makes `nsenter` join the model. */
export const startModel = async (answer) => {
  const command = [process.execPath, "--experimental-strip-types", join(import.meta.dirname, "modelServer.ts")]
  const server = spawn(
    program("unshare"),
    ["--map-root-user", "--net", "/bin/sh", "-c", '"$0" link set lo up && exec "$@"', program("ip"), ...command],
    { env: {}, stdio: ["ignore", "inherit", "inherit", "ipc"] }
  )
  onTestFinished(() => void server.kill())
  const [{ port }] = await once(server, "message")
  server.on("message", ({ body, id, path }) => {
    const reply = answer(body, path)
    if (reply) server.send({ id, reply })
  })
  return {
    url: `http://127.0.0.1:${port}`,
    inside: [`--target=${server.pid}`, "--user", "--net", "--preserve-credentials"]
  }
}
