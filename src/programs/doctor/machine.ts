/** Whether this machine has what runs need: Node, git, a place for Rick's state, and the sandbox. */
import { Effect, FileSystem, Result } from "effect"
import { existsSync } from "node:fs"
import { dirname } from "node:path"
import { causeAndFix, failed, ok, unused, warning } from "../../domain/diagnosis.ts"
import type { RunSettings } from "../../domain/settings/settings.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Processes } from "../../services/system/Processes.ts"
import { Confinement } from "../../services/workspace/Confinement.ts"
import { Git } from "../../services/workspace/Git.ts"
import { Sandbox } from "../../services/workspace/Sandbox.ts"

export const checkNode = Effect.gen(function* () {
  const { variables } = yield* Environment
  const detail = `${process.versions.node} (${process.execPath})`
  return (yield* (yield* Processes).which("node", variables.PATH ?? "")) === undefined
    ? [
        warning(
          "node",
          `${detail} is not on PATH, where hooks and MCP entries look for it.`,
          `Add ${dirname(process.execPath)} to PATH.`
        )
      ]
    : [ok("node", detail)]
})

export const checkGit = Effect.gen(function* () {
  const git = yield* Git
  const { cwd } = yield* Environment
  const said = yield* Effect.result(git("/", ["--version"]))
  if (Result.isFailure(said)) return [failed("git", said.failure.message, "Install git 2.38 or later.")]
  const [version = said.success, major, minor] = /(\d+)\.(\d+)\S*/.exec(said.success) ?? []
  const isBefore = (wanted: number): boolean => Number(major) < 2 || (major === "2" && Number(minor) < wanted)
  if (isBefore(36)) return [failed("git", `${version} is too old.`, "Install git 2.38 or later.")]
  const identity = yield* Effect.match(git(cwd, ["var", "GIT_COMMITTER_IDENT"]), {
    onSuccess: (line) => ok("git identity", line.replace(/> .*/, ">")),
    onFailure: () =>
      warning(
        "git identity",
        "git has none here, so commits are made as Rick <rick@localhost>.",
        "Run `git config --global user.name NAME` and `git config --global user.email ADDRESS`."
      )
  })
  return [
    isBefore(38)
      ? warning("git", `${version} cannot bring a remote's commits into a run.`, "Install git 2.38 or later.")
      : ok("git", version),
    identity
  ]
})

const nearestExisting = (path: string): string => (existsSync(path) ? path : nearestExisting(dirname(path)))

export const checkHome = Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  const { home } = yield* Environment
  const place = nearestExisting(home)
  const isUsable =
    (yield* fs.stat(place)).type === "Directory" && (yield* Effect.isSuccess(fs.access(place, { writable: true })))
  return isUsable
    ? [ok("home", place === home ? home : `${home}, which is made at first use`)]
    : [
        failed(
          "home",
          `${place} is not a directory that you can write to.`,
          "Set RICK_HOME to a directory of your own."
        )
      ]
})

export const checkSandbox = Effect.fnUntraced(function* (settings: RunSettings) {
  if (settings.sandbox === "host")
    return [unused("sandbox", "`sandbox: host` leaves checks, agents and setup unconfined")]
  const sandbox = yield* Effect.match((yield* Sandbox).probe(settings), {
    onSuccess: () => ok("sandbox", `A command ran in it (\`sandbox: ${settings.sandbox}\`)`),
    onFailure: ({ message }) => failed("sandbox", ...causeAndFix(message))
  })
  const caveat = yield* (yield* Confinement).warning(settings)
  return [
    sandbox,
    caveat === undefined
      ? ok("confinement", "A command ran as agents and setup do")
      : warning("confinement", ...causeAndFix(caveat, "Run Rick on Linux, or only on tasks that you trust."))
  ]
})
