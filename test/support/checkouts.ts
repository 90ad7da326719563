// The services that the scanner and the watcher need, with real git and no user configuration.
import { NodeServices } from "@effect/platform-node"
import { Layer } from "effect"
import * as NodeProcesses from "../../src/layers/system/NodeProcesses.ts"
import * as GitCli from "../../src/layers/workspace/GitCli.ts"
import { Environment } from "../../src/services/system/Environment.ts"
import { git, writeFiles } from "./scratch.ts"

export const checkoutServices = (variables = {}) =>
  GitCli.layer.pipe(
    Layer.provide(NodeProcesses.layer("checkouts")),
    Layer.provideMerge(NodeServices.layer),
    Layer.provideMerge(
      Layer.succeed(Environment, {
        variables: { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1", ...variables }
      })
    )
  )

export const commit = (repo, message, files = {}) => {
  writeFiles(repo, files)
  git(repo, "add", "--all")
  git(repo, "commit", "--allow-empty", "--message", message)
  return git(repo, "rev-parse", "HEAD")
}
