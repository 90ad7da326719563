/** Carries out the chat operations. */
import { Effect, type FileSystem, type Scope, Semaphore, Stream } from "effect"
import { createHash } from "node:crypto"
import { join, resolve } from "node:path"
import type { ChatApi } from "../../domain/api/chat.ts"
import { HELP, parseCommand } from "../../domain/chat/commands.ts"
import { BUDGET } from "../../domain/chat/history.ts"
import { Refused } from "../../domain/errors.ts"
import { DEFAULT_ROUNDS } from "../../domain/settings/chat.ts"
import { type OperatorModel, OperatorModels } from "../../services/chat/OperatorModels.ts"
import { type MemoryApi, withMemory } from "../../services/memory/MemoryApi.ts"
import type { Api, OperationsOf } from "../../services/system/Api.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Settings } from "../../services/system/Settings.ts"
import { type ToolOptions, type Tools, toolsFor } from "../tools/toolkit.ts"
import { openSession, type Session } from "./session.ts"
import { operate, runCalls } from "./turn.ts"

const IDS_KEPT = 50

type Services = Api | MemoryApi | FileSystem.FileSystem | Scope.Scope

export const makeChatOperations = Effect.fnUntraced(function* (
  defaults: ToolOptions
): Effect.fn.Return<OperationsOf<typeof ChatApi>, never, Services | OperatorModels | Environment | Settings> {
  const provide = Effect.provideContext(yield* Effect.context<Services>())
  const { home } = yield* Environment
  const settings = yield* Settings
  const models = yield* OperatorModels
  const sessions = new Map<string | undefined, Session>()
  const oneAtATime = (yield* Semaphore.make(1)).withPermit

  const projectOf = (named: string | undefined): string | undefined =>
    named ? resolve(defaults.where.directory, named) : defaults.caller.project

  const withSession = <A, E>(
    named: string | undefined,
    use: (session: Session) => Effect.Effect<A, E>
  ): Effect.Effect<A, E> =>
    Effect.gen(function* () {
      const project = projectOf(named)
      const name = createHash("sha256")
        .update(project ?? "")
        .digest("hex")
        .slice(0, 16)
      const session = sessions.get(project) ?? (yield* provide(openSession(join(home, "chat", `${name}.json`))))
      sessions.set(project, session)
      return yield* use(session)
    }).pipe(Effect.uninterruptible, oneAtATime)

  const toolsIn = (project: string | undefined): Effect.Effect<Tools> =>
    provide(
      toolsFor(
        project === undefined || project === defaults.caller.project
          ? defaults
          : { caller: { ...defaults.caller, project }, where: { directory: project, isChosen: true } }
      )
    )

  const modelFor = Effect.fnUntraced(function* (project: string | undefined): Effect.fn.Return<OperatorModel, Refused> {
    if (project === undefined || (yield* settings.chat).provider !== undefined) return yield* models.choose(undefined)
    const ofMemory = yield* provide(withMemory((memory) => memory.status({ project }))).pipe(
      Effect.map(({ chat_model, provider }) => (chat_model === null ? undefined : provider)),
      // A project without memory has chosen nothing. With any other trouble, its choice is unknown.
      Effect.catch(({ _tag, message }) => (_tag === "Refused" ? Effect.undefined : new Refused({ message })))
    )
    return yield* models.choose(ofMemory)
  })

  const maxRounds = Effect.map(settings.chat, ({ max_rounds }) => max_rounds ?? DEFAULT_ROUNDS)

  const answer = Effect.fnUntraced(function* (session: Session, project: string | undefined) {
    const model = yield* Effect.mapError(
      modelFor(project),
      ({ message }) =>
        new Refused({ message: `There is no model to talk to, but commands work: try /help. ${message}` })
    )
    yield* operate(session, { model, project, tools: yield* toolsIn(project), rounds: yield* maxRounds })
  })

  const receive = Effect.fnUntraced(function* (session: Session, project: string | undefined, text: string) {
    if (text === "") return yield* new Refused({ message: "The message is empty. Write one, or try /help." })
    if (text.length > BUDGET.message)
      return yield* new Refused({ message: `A message holds at most ${BUDGET.message} characters. Shorten it.` })
    const command = parseCommand(text)
    if (command?.type === "wrong") return yield* new Refused({ message: command.message })
    if (command?.type === "stop") return yield* session.stop
    if (command?.type === "clear")
      return yield* Effect.andThen(
        session.stop,
        session.change((now) => ({ ...now, entries: [] }))
      )
    if ((yield* session.current).busy)
      return yield* new Refused({ message: "The last turn is not over. Answer it, wait for it or stop it." })

    yield* session.say("user", text)
    if (command === undefined) return yield* session.begin(answer(session, project))
    if (command.type !== "call") return yield* session.say("notice", HELP)
    const call = { tool: command.tool, arguments: JSON.stringify(command.arguments) }
    return yield* session.begin(Effect.flatMap(toolsIn(project), (tools) => runCalls(session, tools, [call])))
  })

  return {
    chatSetup: Effect.fnUntraced(function* ({ project: named }) {
      const project = projectOf(named)
      const chosen = yield* Effect.match(modelFor(project), {
        onSuccess: ({ name, note }) => ({ model: name, note }),
        onFailure: ({ message }) => ({ model: null, note: message })
      })
      const max_rounds = yield* Effect.orElseSucceed(maxRounds, () => DEFAULT_ROUNDS)
      return { ...chosen, project: project ?? null, max_rounds }
    }),
    chatWatch: ({ project }) => Stream.unwrap(withSession(project, ({ updates }) => Effect.succeed(updates))),
    chatSend: ({ message_id, project, text }) =>
      withSession(
        project,
        Effect.fnUntraced(function* (session) {
          if ((yield* session.current).received.includes(message_id)) return
          yield* receive(session, projectOf(project), text.trim())
          yield* session.change((now) => ({ ...now, received: [...now.received, message_id].slice(-IDS_KEPT) }))
        })
      ),
    chatDecide: ({ approve, call, project }) => withSession(project, ({ decide }) => decide(call, approve)),
    chatStop: ({ project }) => withSession(project, ({ stop }) => stop)
  }
})
