import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Layer } from "effect"
import { join } from "node:path"
import * as NodeProcesses from "../../src/layers/system/NodeProcesses.ts"
import * as GitCli from "../../src/layers/workspace/GitCli.ts"
import { Environment } from "../../src/services/system/Environment.ts"

/** Runs an Effect with real files, processes and git, for a user whose home is `userHome`. */
export const runAs = (userHome, effect, { packageDir = "/opt/rick", variables = {} } = {}) => {
  const environment = Layer.succeed(Environment, {
    home: join(userHome, "state"),
    configDir: join(userHome, ".config/rick"),
    userHome,
    packageDir,
    version: "0",
    cwd: userHome,
    variables: { PATH: process.env.PATH, HOME: userHome, ...variables }
  })
  const layers = GitCli.layer.pipe(
    Layer.provideMerge(NodeProcesses.layer(userHome)),
    Layer.provideMerge(Layer.merge(environment, NodeServices.layer))
  )
  return Effect.runPromise(Effect.provide(effect, layers))
}
