/** Carries out the chat operations. */
import { Effect, type FileSystem, type Scope, Semaphore, Stream } from "effect"
import { hash } from "node:crypto"
import { join, resolve } from "node:path"
import type { ChatApi } from "../../domain/api/chat.ts"
import type { Caller } from "../../domain/api/runs.ts"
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
      const name = hash("sha256", project ?? "").slice(0, 16)
      const session = sessions.get(project) ?? (yield* provide(openSession(join(home, "chat", `${name}.json`))))
      sessions.set(project, session)
      return yield* use(session)
    }).pipe(Effect.uninterruptible, oneAtATime)

  const callerOf = ({ identity, path, project }: Caller): Caller => ({
    ...defaults.caller,
    project: projectOf(project),
    ...(path === undefined ? {} : { path, identity })
  })

  const toolsOf = (caller: Caller): Effect.Effect<Tools> =>
    provide(toolsFor({ caller, where: { ...defaults.where, directory: caller.project ?? defaults.where.directory } }))

  const modelFor = Effect.fnUntraced(function* ({ path, project }: Caller): Effect.fn.Return<OperatorModel, Refused> {
    if (project === undefined || (yield* settings.chat).provider !== undefined)
      return yield* models.choose(undefined, path)
    const ofMemory = yield* provide(withMemory((memory) => memory.status({ project }))).pipe(
      Effect.map(({ chat_model, provider }) => (chat_model === null ? undefined : provider)),
      // A project without memory has chosen nothing. With any other trouble, its choice is unknown.
      Effect.catch(({ _tag, message }) => (_tag === "Refused" ? Effect.undefined : new Refused({ message })))
    )
    return yield* models.choose(ofMemory, path)
  })

  const maxRounds = Effect.map(settings.chat, ({ max_rounds }) => max_rounds ?? DEFAULT_ROUNDS)

  const answer = Effect.fnUntraced(function* (session: Session, caller: Caller) {
    const model = yield* Effect.mapError(
      modelFor(caller),
      ({ message }) =>
        new Refused({ message: `There is no model to talk to, but commands work: try /help. ${message}` })
    )
    yield* operate(session, { model, project: caller.project, tools: yield* toolsOf(caller), rounds: yield* maxRounds })
  })

  const receive = Effect.fnUntraced(function* (session: Session, caller: Caller, text: string) {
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
    if (command === undefined) return yield* session.begin(answer(session, caller))
    if (command.type !== "call") return yield* session.say("notice", HELP)
    const call = { tool: command.tool, arguments: JSON.stringify(command.arguments) }
    return yield* session.begin(Effect.flatMap(toolsOf(caller), (tools) => runCalls(session, tools, [call])))
  })

  return {
    chatSetup: Effect.fnUntraced(function* (given) {
      const caller = callerOf(given)
      const chosen = yield* Effect.match(modelFor(caller), {
        onSuccess: ({ name, note }) => ({ model: name, note }),
        onFailure: ({ message }) => ({ model: null, note: message })
      })
      const max_rounds = yield* Effect.orElseSucceed(maxRounds, () => DEFAULT_ROUNDS)
      return { ...chosen, project: caller.project ?? null, max_rounds }
    }),
    chatWatch: ({ project }) => Stream.unwrap(withSession(project, ({ updates }) => Effect.succeed(updates))),
    chatSend: ({ message_id, text, ...given }) =>
      withSession(
        given.project,
        Effect.fnUntraced(function* (session) {
          if ((yield* session.current).received.includes(message_id)) return
          yield* receive(session, callerOf(given), text.trim())
          yield* session.change((now) => ({ ...now, received: [...now.received, message_id].slice(-IDS_KEPT) }))
        })
      ),
    chatDecide: ({ approve, call, project }) => withSession(project, ({ decide }) => decide(call, approve)),
    chatStop: ({ project }) => withSession(project, ({ stop }) => stop)
  }
})
