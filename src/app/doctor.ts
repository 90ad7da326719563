/** `rick doctor`. Whatever would write under RICK_HOME gets a temporary directory in its place. */
import { Cause, Effect, FileSystem, Result } from "effect"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { causeAndFix, type Diagnosis, failed, ok, warning } from "../domain/diagnosis.ts"
import { mergeSettings } from "../domain/settings/settings.ts"
import { headline } from "../domain/text.ts"
import * as BubblewrapConfinement from "../layers/confinement/BubblewrapConfinement.ts"
import { checkAgents } from "../layers/doctor/agents.ts"
import { checkSecretFiles, checkTrackers } from "../layers/doctor/credentials.ts"
import { checkEventStore, checkMemory } from "../layers/doctor/databases.ts"
import { checkServer, checkService } from "../layers/doctor/server.ts"
import * as LocalSandbox from "../layers/sandbox/LocalSandbox.ts"
import { IN_MEMORY } from "../layers/store/SqliteEventStore.ts"
import { checkGit, checkHome, checkNode, checkSandbox } from "../programs/doctor/machine.ts"
import { checkRegistrations } from "../programs/doctor/registrations.ts"
import { checkWorkflows } from "../programs/doctor/workflows.ts"
import { isSetUp, locateProject } from "../programs/hook/project.ts"
import { Backends } from "../services/agent/Backends.ts"
import { Environment } from "../services/system/Environment.ts"
import { Settings } from "../services/system/Settings.ts"
import { engine } from "./engine.ts"
import { system } from "./memory.ts"

const PATIENCE = "45 seconds"

type Check<E, R> = Effect.Effect<ReadonlyArray<Diagnosis>, E, R>

/** A check that hangs or breaks is itself a finding, and the others still report. */
const guarded = <E, R>(name: string, check: Check<E, R>): Check<never, R> =>
  check.pipe(
    Effect.timeoutOrElse({
      duration: PATIENCE,
      orElse: () =>
        Effect.succeed([failed(name, `No result in ${PATIENCE}.`, "Try again when the machine is less busy.")])
    }),
    Effect.catchCause((cause) => {
      const error = Cause.squash(cause)
      return Effect.succeed([
        failed(name, ...causeAndFix(headline(error instanceof Error ? error.message : `${error}`, 600)))
      ])
    })
  )

const onlyForRuns = (found: Diagnosis): Diagnosis =>
  found.status === "failed" ? warning(found.name, `${found.detail} Memory does not need it.`, found.fix ?? "") : found

const inScratchHome = Effect.fnUntraced(function* <E, R>(check: Check<E, R>) {
  const home = yield* (yield* FileSystem.FileSystem).makeTempDirectoryScoped({ prefix: "rick-doctor-" })
  return yield* Effect.provideService(check, Environment, { ...(yield* Environment), home })
}, Effect.scoped)

export const runDoctor = Effect.gen(function* () {
  const { cwd, home, variables } = yield* Environment
  const files = yield* Settings
  const project = locateProject(cwd)
  const path = variables.PATH ?? ""
  const loaded = yield* Effect.result(Effect.andThen(files.variables, files.load(project?.checkout, path)))
  const settings = Result.getOrElse(loaded, () => mergeSettings(path, {}, {}))
  const ofSettings = Result.isSuccess(loaded)
    ? ok("settings", "config.yaml and env are valid, or absent")
    : failed("settings", ...causeAndFix(loaded.failure.message, "Correct the file."))
  // Under the defaults, the agents and the sandbox would be judged by what the user has not chosen.
  const ifValid = <E, R>(check: Check<E, R>): Check<E, R> => (Result.isSuccess(loaded) ? check : Effect.succeed([]))
  const sandbox = Effect.provide(checkSandbox(settings), [LocalSandbox.layer(), BubblewrapConfinement.layer()], {
    local: true
  })

  // `init` makes no `.rick` for someone who wants only memory.
  const wantsOnlyMemory = project !== undefined && isSetUp(project.root) && !existsSync(join(project.checkout, ".rick"))
  const hasAgent = yield* Effect.isSuccess((yield* Backends).choose(undefined, settings, project?.checkout))
  const wantsRuns =
    settings.backend !== undefined || existsSync(join(home, "rick.db")) || (hasAgent && !wantsOnlyMemory)
  const forRuns = <R>(check: Check<never, R>): Check<never, R> =>
    wantsRuns ? check : Effect.map(check, (found) => found.map(onlyForRuns))

  const results = yield* Effect.all(
    [
      guarded("node", checkNode),
      guarded("git", checkGit),
      guarded("home", checkHome),
      Effect.succeed([ofSettings]),
      guarded("workflows", inScratchHome(Effect.provide(checkWorkflows, engine({ db: IN_MEMORY }), { local: true }))),
      guarded("agents", ifValid(checkAgents(settings, project?.checkout))),
      forRuns(guarded("sandbox", ifValid(inScratchHome(sandbox)))),
      guarded("trackers", checkTrackers(settings.publish)),
      guarded("secret files", checkSecretFiles),
      guarded("hooks and MCP", checkRegistrations(project)),
      guarded("server", checkServer),
      guarded("service", checkService),
      guarded("run database", checkEventStore),
      guarded("memory database", checkMemory(project?.root))
    ],
    { concurrency: "unbounded" }
  )
  return results.flat()
}).pipe(Effect.provide(system))
