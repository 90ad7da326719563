/** The operations on memory, carried out in this thread. */
import { Clock, Context, Effect, FiberMap, type FileSystem, References, Schedule, Scope, Stream } from "effect"
import { existsSync, realpathSync, statSync } from "node:fs"
import { join } from "node:path"
import { MEMORY_DIRECTORY, RUNS_ONLY } from "../../domain/capture/turn.ts"
import { Refused, type RickError } from "../../domain/errors.ts"
import { chooseProvider } from "../../domain/memory/provider.ts"
import { badTime, parseTime } from "../../domain/time.ts"
import { Briefer } from "../../services/memory/Briefer.ts"
import { Memories, type Memory } from "../../services/memory/Memories.ts"
import type { MemoryOperations } from "../../services/memory/MemoryApi.ts"
import { MemoryStore } from "../../services/memory/MemoryStore.ts"
import { Project } from "../../services/memory/Project.ts"
import { Recorder } from "../../services/memory/Recorder.ts"
import type { Environment } from "../../services/system/Environment.ts"
import { Settings } from "../../services/system/Settings.ts"
import type { Git } from "../../services/workspace/Git.ts"
import { locateProject } from "../hook/project.ts"
import { brief } from "../memory/brief.ts"
import { list, show, wouldForget } from "../memory/browse.ts"
import { decide, link } from "../memory/decisions.ts"
import { backlog, deepen, drain } from "../memory/deepen.ts"
import { insights } from "../memory/insights.ts"
import { learn, listLessons, markLessons, unlearn } from "../memory/lessons.ts"
import { catchUp, closeSession, DAY, KEPT_DAYS } from "../memory/normalize.ts"
import { record } from "../memory/record.ts"
import { ask, find, hitOf } from "../memory/search.ts"
import { setUp } from "../memory/setUp.ts"
import { exportAll, importBytes, readImport } from "../memory/transfer.ts"
import { graph, sessionView, status } from "../memory/views.ts"
import { watch } from "../memory/watch/watch.ts"

type Surroundings = Environment | Settings | Git | FileSystem.FileSystem

/** Whether a missing memory is created: never, in a git repository, in any directory, or for runs alone. */
type Creation = "never" | "in-git" | "anywhere" | "for-runs"

const POLL = "3 seconds"
/** Hooks and other processes write to a memory, and tell nobody. */
const PIPELINE_INTERVAL = "1 second"
/** Under the minute after which MCP clients give up. */
const LONGEST_CLOSE = "35 seconds"

export const makeMemoryOperations: Effect.Effect<MemoryOperations, never, Memories | Surroundings | Scope.Scope> =
  Effect.gen(function* () {
    const memories = yield* Memories
    const surroundings = yield* Effect.context<Surroundings>()
    const logLevel = yield* References.MinimumLogLevel
    const attended = yield* FiberMap.make<string>()

    const open = Effect.fnUntraced(function* (
      path: string,
      creation: Creation
    ): Effect.fn.Return<Context.Context<Memory | Surroundings>, RickError, Scope.Scope> {
      if (!existsSync(path) || !statSync(path).isDirectory())
        return yield* new Refused({ message: `There is no directory ${path}. Give the project's path.` })
      const real = realpathSync(path)
      const found = locateProject(real)
      const place = found ?? { root: real, checkout: real }
      const project = { ...place, directory: join(place.root, MEMORY_DIRECTORY) }
      const opened = yield* memories.open(
        project,
        creation === "for-runs" ? creation : creation === "anywhere" || (creation === "in-git" && found !== undefined)
      )
      // The caller's scope, not the one that these operations were made in.
      return Context.add(Context.merge(surroundings, opened), Scope.Scope, yield* Effect.scope)
    })

    const inProject = <A>(
      path: string,
      effect: Effect.Effect<A, RickError, Memory | Surroundings>,
      creation: Creation = "never"
    ): Effect.Effect<A, RickError> =>
      Effect.scoped(Effect.flatMap(open(path, creation), (context) => Effect.provideContext(effect, context)))
    const upToDate = <A>(
      path: string,
      effect: Effect.Effect<A, RickError, Memory | Surroundings>
    ): Effect.Effect<A, RickError> => inProject(path, Effect.andThen(catchUp, effect))
    const streamIn = <A>(
      path: string,
      stream: Stream.Stream<A, RickError, Memory | Surroundings>,
      creation: Creation = "never"
    ): Stream.Stream<A, RickError> =>
      Stream.unwrap(Effect.map(open(path, creation), (context) => Stream.provideContext(stream, context)))

    /** Until the project has a memory there is nothing to do, and nothing to say. */
    const persistently = (work: Effect.Effect<unknown, RickError>): Effect.Effect<unknown> =>
      work.pipe(
        Effect.catch((error) =>
          error._tag === "Refused"
            ? Effect.logDebug(error.message)
            : Effect.delay(Effect.logWarning(error.message), "30 seconds")
        ),
        Effect.repeat(Schedule.spaced(POLL))
      )

    const watchFiles = Effect.gen(function* () {
      const project = yield* Project
      const recorder = yield* Recorder
      if (existsSync(join(project.directory, RUNS_ONLY))) return
      if (yield* memories.claimWatch(project)) yield* Stream.runForEach(watch(project.checkout), recorder.record)
    }).pipe(Effect.scoped)

    const close = Effect.gen(function* () {
      const store = yield* MemoryStore
      const sessions = yield* store.sessions.list(100, { open: true })
      for (const { id } of sessions) yield* store.transaction(closeSession(id))
      yield* Effect.timeoutOption(Stream.runDrain(drain), LONGEST_CLOSE)
      return {
        closed: yield* Effect.forEach(sessions, (session) => sessionView({ ...session, closed: true })),
        backlog: (yield* backlog).waiting
      }
    })

    return {
      init: Effect.fnUntraced(function* ({ anywhere, description, name, project, provider, ...models }) {
        const variables = yield* Context.get(surroundings, Settings).variables
        if (provider === undefined && Object.values(models).some(Boolean))
          return yield* new Refused({ message: "A model or URL needs its provider. Add --provider." })
        const choice =
          provider === undefined
            ? undefined
            : yield* Effect.fromResult(chooseProvider({ provider, ...models }, variables))
        const settle = Project.use((opened) => (choice ? memories.choose(opened, choice) : Effect.void))
        yield* inProject(project, settle, anywhere ? "anywhere" : "in-git")
        return yield* inProject(project, setUp({ name, description }))
      }),
      briefing: ({ focus, project }) => inProject(project, brief(focus)),
      briefStep: ({ project, ...request }) =>
        inProject(
          project,
          Briefer.use((briefer) => briefer.briefStep(project, request))
        ),
      learn: ({ project, report }) => inProject(project, learn(report), "for-runs"),
      unlearn: ({ project, run }) => inProject(project, unlearn(run), "for-runs"),
      lessons: ({ all = false, limit, project }) => inProject(project, listLessons(all, limit)),
      markLessons: ({ action, ids, project }) => inProject(project, markLessons(ids, action)),
      search: ({ all, before: bound, intent, limit, project, query }) => {
        const before = bound === undefined ? undefined : parseTime(bound)
        if (bound !== undefined && before === undefined) return new Refused({ message: `${badTime("before", bound)}.` })
        return Effect.map(upToDate(project, find(query, { all, before, intent }, limit)), ({ chunks, note }) => ({
          results: chunks.map(hitOf),
          note
        }))
      },
      ask: ({ project, question }) => upToDate(project, ask(question)),
      // A memory switches the hooks on, so a call that is going to be refused creates none.
      decide: ({ project, ...decision }) =>
        inProject(
          project,
          decide(decision),
          decision.decision.trim() && decision.rationale.trim() && !decision.supersedes ? "in-git" : "never"
        ),
      link: ({ project, ...edge }) => upToDate(project, link(edge)),
      insights: ({ mode, project }) => upToDate(project, insights(mode)),
      record: ({ project, turn }) =>
        inProject(project, record(turn), turn.content?.trim() || turn.tool_input ? "in-git" : "never"),
      close: ({ project }) => upToDate(project, close),
      drain: ({ project }) => streamIn(project, Stream.unwrap(Effect.as(catchUp, drain))),
      import: ({ file, project }) =>
        Stream.unwrap(
          Effect.map(Effect.provideContext(readImport(file), surroundings), (bytes) =>
            streamIn(project, importBytes(bytes), "anywhere")
          )
        ),
      export: ({ project }) => streamIn(project, exportAll),
      forget: ({ project, ...what }) => {
        if (what.ids.length === 0 && !what.session && !what.text?.trim() && !what.everything) {
          return new Refused({ message: "Say what to forget: chunk ids, --session, --text or --all." })
        }
        return upToDate(
          project,
          MemoryStore.use((store) => store.erase({ ...what, text: what.text?.trim() || undefined }))
        )
      },
      wouldForget: ({ project, ...what }) =>
        upToDate(project, wouldForget({ ...what, text: what.text?.trim() || undefined })),
      prune: ({ days = KEPT_DAYS, project }) =>
        upToDate(
          project,
          Effect.flatMap(Clock.currentTimeMillis, (now) =>
            MemoryStore.use((store) => Effect.all({ turns: store.turns.expire(now - days * DAY) }))
          )
        ),
      status: ({ project }) => upToDate(project, status),
      pipeline: ({ project }) =>
        Stream.changes(Stream.fromEffectSchedule(upToDate(project, status), Schedule.spaced(PIPELINE_INTERVAL))),
      projects: ({ project }) =>
        Effect.map(memories.known, (known) => {
          const real = project !== undefined && existsSync(project) ? realpathSync(project) : undefined
          const here = real === undefined ? null : (locateProject(real)?.root ?? real)
          // A memory that came with a copy of the project is in no list.
          const isHere = here !== null && existsSync(join(here, MEMORY_DIRECTORY))
          return { known: isHere ? [...new Set([...known, here])] : known, here }
        }),
      list: ({ limit, project, ...which }) => upToDate(project, list(which, limit)),
      show: ({ id, project }) => inProject(project, show(id)),
      sessions: ({ limit, project }) =>
        upToDate(
          project,
          Effect.flatMap(
            MemoryStore.use((store) => store.sessions.list(limit)),
            Effect.forEach(sessionView)
          )
        ),
      graph: ({ limit, project }) => upToDate(project, graph(limit)),
      attend: ({ project, watch: shouldWatch }) => {
        // Opened afresh for each batch, so that a change of provider takes effect.
        const queue = Effect.repeat(upToDate(project, deepen), { while: (finished) => finished > 0 })
        const keepUp = (duty: string, work: Effect.Effect<unknown, RickError>): Effect.Effect<unknown> =>
          FiberMap.run(
            attended,
            `${duty} ${project}`,
            Effect.provideService(persistently(work), References.MinimumLogLevel, logLevel),
            { onlyIfMissing: true }
          )
        return Effect.asVoid(
          Effect.andThen(
            keepUp("queue", queue),
            shouldWatch ? keepUp("watch", inProject(project, watchFiles)) : Effect.void
          )
        )
      }
    }
  })
