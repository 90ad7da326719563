/** The operations that look after the server's things rather than one run: disk space, dead letters and backends. */
import { Effect, FileSystem } from "effect"
import { KNOWN_BACKENDS } from "../../domain/agent/backends.ts"
import { Refused, type StoreFailed } from "../../domain/errors.ts"
import type { RunStatus } from "../../domain/run/status.ts"
import { WORKSPACE_DAG } from "../../domain/workflow/jobs.ts"
import { Backends } from "../../services/agent/Backends.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { Subscribers } from "../../services/run/Subscribers.ts"
import type { Operations } from "../../services/system/Api.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Settings } from "../../services/system/Settings.ts"
import { Git, rootOf } from "../../services/workspace/Git.ts"
import { workspacePath, workspacesIn } from "../../services/workspace/workspacePath.ts"
import { cleanUp, type CleanUpServices, UNNAMED } from "../background/cleanUp.ts"
import { erase } from "./erase.ts"
import { gc } from "./gc.ts"
import { resolveRun } from "./lookUp.ts"

type UpkeepServices = CleanUpServices | FileSystem.FileSystem | Subscribers | Backends | Settings | Environment

type Upkeep = Pick<Operations, "workspaces" | "cleanup" | "gc" | "erase" | "deadLetters" | "replay" | "backends">

export const upkeepOperations: Effect.Effect<Upkeep, never, UpkeepServices> = Effect.gen(function* () {
  const git = yield* Git
  const store = yield* EventStore
  const subscribers = yield* Subscribers
  const backends = yield* Backends
  const settings = yield* Settings
  const fs = yield* FileSystem.FileSystem
  const { home } = yield* Environment
  const services = yield* Effect.context<CleanUpServices>()

  const workspaces = Effect.fnUntraced(function* (
    repo: string | undefined
  ): Effect.fn.Return<ReadonlyArray<RunStatus>, StoreFailed> {
    const root = (yield* rootOf(git, repo)) ?? repo
    const ids = yield* Effect.orElseSucceed(fs.readDirectory(workspacesIn(home)), () => [])
    const runs = (yield* Effect.forEach(ids, store.status)).flatMap((run) => run ?? [])
    return runs
      .filter((run) => (run.workspace !== null || run.tree === null) && run.repo === (root ?? run.repo))
      .map((run) => ({ ...run, workspace: run.workspace ?? workspacePath(home, run.workflow_id, "work") }))
      .toSorted((a, b) => b.created_at.localeCompare(a.created_at))
  })

  return {
    workspaces: ({ repo }) => workspaces(repo),
    cleanup: Effect.fnUntraced(function* ({ force, path, repo, ticket }) {
      const isNamed = (run: RunStatus): boolean =>
        (path === undefined || run.workspace === path || run.workflow_id.startsWith(path)) &&
        (ticket === undefined || run.ticket?.toLowerCase() === ticket.toLowerCase())
      const runs = (yield* workspaces(repo)).filter(isNamed)
      if (path !== undefined && runs.length !== 1)
        return yield* new Refused({ message: `${path} is not one of Rick's workspaces. List them first.` })
      return yield* Effect.forEach(runs, ({ dag, workflow_id, workspace }) =>
        (dag === WORKSPACE_DAG && path === undefined && ticket === undefined
          ? Effect.succeed(UNNAMED)
          : cleanUp(workflow_id, { checkpoint: force, discard: force })
        ).pipe(
          Effect.catchTag("Refused", ({ message }) => Effect.succeed(message)),
          Effect.map((kept) => ({ workflow_id, path: workspace ?? "", kept: kept ?? null })),
          Effect.provideContext(services)
        )
      )
    }),
    gc: (asked) =>
      Effect.flatMap(workspaces(undefined), (onDisk) => gc(onDisk, asked)).pipe(Effect.provideContext(services)),
    erase: Effect.fnUntraced(function* (asked) {
      const id = yield* resolveRun(store, asked.id)
      return yield* erase(id, yield* Effect.orElseSucceed(fs.exists(workspacePath(home, id, "work")), () => false))
    }, Effect.provideContext(services)),
    deadLetters: store.deliveries.deadLetters,
    replay: ({ letter }) => subscribers.replay(letter),
    backends: Effect.fnUntraced(function* ({ path = "", project }) {
      const root = yield* rootOf(git, project)
      const loaded = yield* settings.load(root, path)
      const usual = yield* Effect.orElseSucceed(backends.choose(loaded.backend, loaded, root), () => undefined)
      return yield* Effect.forEach([...new Set([...KNOWN_BACKENDS, ...Object.keys(loaded.backends)])], (name) =>
        Effect.match(backends.choose(name, loaded, root), {
          onSuccess: () => ({ name, default: name === usual, problem: null }),
          onFailure: ({ message }) => ({ name, default: false, problem: message })
        })
      )
    })
  }
})
