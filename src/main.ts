#!/usr/bin/env node
/** The `rick` command. It is tiny and loads on Node 18; everything else loads once the runtime is known to be new enough. */
import module from "node:module"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { cacheDir, isNewEnough, runOnSuitableNode } from "./app/runtime.ts"

const [command, agent] = process.argv.slice(2)

if (command === "hook" && agent !== "--help" && agent !== "-h") {
  // The hook needs neither Effect nor a newer Node. Its own bundle reads the agent's name from the first argument.
  process.argv.splice(2, 1)
  module.createRequire(import.meta.url)("./hook.cjs")
} else if (isNewEnough) {
  // Started by an older Node, below: `kill -9` of that process, whose id is the one the user has, must end this one too.
  if (process.channel) {
    process.on("disconnect", () => process.kill(process.pid, "SIGKILL"))
    process.channel.unref()
  }
  // Node 22 calls its SQLite experimental, which is nothing that a user can act on.
  process.removeAllListeners("warning").on("warning", (warning) => {
    if (!warning.message.startsWith("SQLite is an experimental")) console.error(`${warning.name}: ${warning.message}`)
  })
  module.enableCompileCache(join(cacheDir, "compiled"))
  const { start } = await import("./app/client.ts")
  start(fileURLToPath(new URL("..", import.meta.url)))
} else {
  runOnSuitableNode([fileURLToPath(import.meta.url), ...process.argv.slice(2)], true)
}
