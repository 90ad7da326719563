/** Whether each agent CLI is there, starts, and shows a sign of a login. No model is called. */
import { Effect, Result } from "effect"
import { existsSync } from "node:fs"
import { causeAndFix, failed, ok, unused, warning } from "../../domain/diagnosis.ts"
import type { RunSettings } from "../../domain/settings/settings.ts"
import { BASIC, HOST, matching, named } from "../../domain/settings/variables.ts"
import { headline } from "../../domain/text.ts"
import { Backends } from "../../services/agent/Backends.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Processes } from "../../services/system/Processes.ts"
import { Settings } from "../../services/system/Settings.ts"
import type { KnownCli } from "../agent/agentCli.ts"
import { CLIS, makeLocate, namesIn } from "../agent/locate.ts"

const PATIENCE = "10 seconds"

/** Fails with what went wrong. */
const versionOf = Effect.fnUntraced(function* (command: string, path: string) {
  const { variables } = yield* Environment
  const env = { ...matching(variables, BASIC, HOST), PATH: path }
  const { code, stderr, stdout } = yield* (yield* Processes).run({ command, args: ["--version"], cwd: "/", env }).pipe(
    Effect.mapError(({ message }) => message),
    Effect.timeoutOrElse({ duration: PATIENCE, orElse: () => Effect.fail(`no answer in ${PATIENCE}`) })
  )
  if (code !== 0) return yield* Effect.fail(headline(stderr + stdout, 200) || `exit code ${code}`)
  return /\d+\.\d+[\w.-]*/.exec(stdout)?.[0] ?? "An unknown version"
})

const checkKnown = Effect.fnUntraced(function* (
  cli: KnownCli,
  command: string,
  settings: RunSettings,
  isUsed: boolean
) {
  const { install, login, name } = cli
  const version = yield* Effect.result(versionOf(command, settings.path))
  if (Result.isFailure(version))
    return (isUsed ? failed : warning)(
      name,
      `${command} does not start (${version.failure}).`,
      `Install it again (${install}).`
    )
  const found = `${version.success} (${command})`
  if (login === undefined) return ok(name, `${found}. Whether it is logged in cannot be told`)

  const { variables } = yield* Environment
  // An agent gets from the `env` file only what its settings name.
  const env = { ...variables, ...named(yield* (yield* Settings).variables, settings.backends[name]?.env ?? []) }
  const sign =
    Object.keys(matching(env, login.variables)).find((key) => env[key]?.trim()) ??
    login.files(env).find((file) => existsSync(file))
  if (sign === undefined)
    return isUsed
      ? warning(name, `${found} has no login, unless one is in the system's keychain.`, login.fix)
      : unused(name, `${found}, with no login in sight`)
  const caveat =
    isUsed && cli.nested ? yield* (yield* Backends).warning?.(name, settings) ?? Effect.undefined : undefined
  return caveat?.startsWith(cli.nested ?? "")
    ? warning(name, caveat, "Allow nested user namespaces, or choose another backend.")
    : ok(name, `${found}, with a login in ${sign}`)
})

export const checkAgents = Effect.fnUntraced(function* (settings: RunSettings, project: string | undefined) {
  const locate = yield* makeLocate
  const first = yield* Effect.option((yield* Backends).choose(undefined, settings, project))
  const chosen = [
    settings.backend ?? (first._tag === "Some" ? first.value : undefined),
    ...settings.fallback,
    ...Object.values(settings.steps).map(({ backend }) => backend)
  ].filter((name) => name !== undefined)

  const check = Effect.fnUntraced(function* (name: string) {
    const isUsed = chosen.includes(name)
    const located = yield* Effect.result(locate(name, settings, project))
    if (Result.isFailure(located)) {
      const [cause, fix] = causeAndFix(located.failure.message.replace(/--backend$/, "`backend` in config.yaml."))
      return isUsed ? failed(name, cause, fix) : unused(name, "Not found")
    }
    const { cli, command } = located.success
    const known = Object.values(CLIS).find((each) => each === cli)
    // A user's own command may do anything with `--version`, so it is not started.
    return known ? yield* checkKnown(known, command, settings, isUsed) : ok(name, command)
  })

  const each = yield* Effect.forEach(new Set([...namesIn(settings), ...chosen]), check, { concurrency: "unbounded" })
  if (settings.backend !== undefined || first._tag === "Some") return each
  return [
    ...each,
    warning(
      "agents",
      "No agent CLI was found, so memory works and runs do not.",
      `Install one, such as Claude Code (${CLIS.claude.install}).`
    )
  ]
})
