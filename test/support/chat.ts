// Chat on the real engine, tools and memory, in this process.
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import { Context, Effect, Exit, Layer, Scope, Stream } from "effect"
import { randomUUID } from "node:crypto"
import { join } from "node:path"
import { expect, onTestFinished } from "vitest"
import { chatOnDemand } from "../../src/app/chat.ts"
import { memoryInProcess } from "../../src/app/memory.ts"
import { applyUpdate } from "../../src/domain/chat/conversation.ts"
import { Chat } from "../../src/services/chat/Chat.ts"
import { withMemory } from "../../src/services/memory/MemoryApi.ts"
import { Environment } from "../../src/services/system/Environment.ts"
import { environmentIn, startEngine } from "./engine.ts"
import { makeRepo, scratch, writeFiles } from "./scratch.ts"

export const chatWith = async (config, { root = scratch(), variables, script } = {}) => {
  const project = makeRepo(join(root, "chatted"), { "README.md": "# Shop\n" })
  const configure = (settings) => writeFiles(root, { "config/config.yaml": JSON.stringify(settings) })
  configure(config)
  const engine = await startEngine({ root, variables, script })
  const run = (effect) => engine.runtime.runPromise(effect)
  const services = Layer.provideMerge(memoryInProcess(), Layer.succeed(Environment, environmentIn(root, variables)))
  const tools = { caller: { path: process.env.PATH }, where: { directory: root, isChosen: false } }

  let scope, context, api
  const close = () => Effect.runPromise(Scope.close(scope, Exit.void))
  const open = async () => {
    scope = Scope.makeUnsafe()
    context = await run(
      Layer.buildWithScope(Layer.provideMerge(chatOnDemand(tools), Layer.merge(services, NodeFileSystem.layer)), scope)
    )
    api = Context.get(context, Chat)
  }
  await open()
  onTestFinished(close)

  const call = (name, payload) => run(api[name]({ project, ...payload }))
  /** What a page that is loaded now would show. */
  const load = async () => {
    const [update] = await run(Stream.runCollect(Stream.take(api.chatWatch({ project }), 1)))
    return { busy: update.busy, entries: applyUpdate([], update) }
  }
  /** Waits until the turn is over, or a call reaches `state`. */
  const until = async (state = "asking") => {
    const isThere = ({ busy, entries }) => !busy || entries.some((entry) => entry.state === state)
    await expect.poll(async () => isThere(await load()), { timeout: 60_000, interval: 20 }).toBe(true)
    return (await load()).entries
  }
  const send = (text, message_id = randomUUID()) => call("chatSend", { text, message_id })
  return {
    ...{ call, configure, engine, load, project, root, send, until },
    say: (text) => send(text).then(() => until()),
    decide: ({ id }, approve) => call("chatDecide", { call: id, approve }),
    runs: async () => (await engine.call("list", { filter: {}, limit: 10 })).items,
    memory: (name, payload) =>
      run(
        Effect.provideContext(
          withMemory((memory) => memory[name]({ project, ...payload })),
          context
        )
      ),
    restart: () => close().then(open)
  }
}

/** A model that gives these replies in order, and then says "Done." */
export const replying = (...replies) => ({ answer: () => replies.shift() ?? "Done." })

export const outline = (entries) =>
  entries.map((entry) => (entry.kind === "call" ? `${entry.tool} ${entry.state}` : `${entry.kind}: ${entry.text}`))
