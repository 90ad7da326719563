/** One worker thread that runs MiniLM. It holds the process open only while someone waits for it, and ends when idle. */
import { Duration, Effect, Schema } from "effect"
import { Worker } from "node:worker_threads"
import { ProviderFailed } from "../../domain/memory/provider.ts"

const isReply = Schema.is(Schema.Struct({ id: Schema.Int, vector: Schema.instanceOf(Float32Array) }))

export interface MinilmThread {
  /** False once it has ended, whether idle, stopped or crashed. */
  isRunning(): boolean
  /** Texts are embedded in the order in which they are sent. */
  embed(text: string): Effect.Effect<Float32Array, ProviderFailed>
  readonly stop: Effect.Effect<void>
}

export const threadFailed = (cause: unknown): ProviderFailed =>
  new ProviderFailed({
    message: `The local embedding model failed (${String(cause)}). It needs 300 MB of free memory; if it has that, reinstall Rick.`
  })

export const startThread = (maxTokens: number, idle: Duration.Input): MinilmThread => {
  // package.json names the bundle, so that the command, the library and the source all find it.
  const worker = new Worker(new URL(import.meta.resolve("#minilm")), { workerData: { maxTokens }, execArgv: [] })
  const waiting = new Map<number, (result: Effect.Effect<Float32Array, ProviderFailed>) => void>()
  let sent = 0
  let running = true

  const stop = (): Promise<number> => {
    running = false
    clearTimeout(idleTimer)
    return worker.terminate()
  }
  // Not Effect's clock, whose timers hold the process open.
  const idleTimer = setTimeout(() => waiting.size === 0 && stop(), Duration.toMillis(idle)).unref()

  const forget = (id: number): void => {
    waiting.delete(id)
    if (waiting.size > 0 || !running) return
    worker.unref()
    idleTimer.refresh()
  }
  const settle = (id: number, result: Effect.Effect<Float32Array, ProviderFailed>): void => {
    const resume = waiting.get(id)
    forget(id)
    resume?.(result)
  }
  const ended = (cause: unknown): void => {
    running = false
    for (const id of [...waiting.keys()]) settle(id, Effect.fail(threadFailed(cause)))
  }

  worker.on("message", (reply: unknown) => isReply(reply) && settle(reply.id, Effect.succeed(reply.vector)))
  worker.on("error", ended)
  worker.on("exit", (code) => ended(`its thread exited with ${code}`))
  worker.unref()

  return {
    isRunning: () => running,
    embed: (text) =>
      Effect.callback((resume) => {
        if (!running) return resume(Effect.fail(threadFailed("its thread has ended")))
        const id = sent++
        waiting.set(id, resume)
        worker.ref()
        worker.postMessage({ id, text })
        return Effect.sync(() => forget(id))
      }),
    stop: Effect.asVoid(Effect.promise(stop))
  }
}
