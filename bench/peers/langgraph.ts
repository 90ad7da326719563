/** The workload on LangGraph, as durable as Rick: each checkpoint is synced to disk before the next steps start. */
import { Annotation, END, type LangGraphRunnableConfig, START, StateGraph } from "@langchain/langgraph"
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite"
import assert from "node:assert/strict"
import { randomUUID } from "node:crypto"
import { join } from "node:path"
import { GRAPH, type Open, PROMPT, resultOf } from "../engine/workload.ts"

const FULL = 2

const State = Annotation.Root({
  prompt: Annotation<string>,
  results: Annotation<Record<string, string>>({ reducer: (all, more) => ({ ...all, ...more }), default: () => ({}) })
})

export const open: Open = async (directory) => {
  const checkpointer = SqliteSaver.fromConnString(join(directory, "langgraph.db"))
  const { db } = checkpointer
  db.pragma("synchronous = FULL")
  // As in Rick. It matters on macOS only.
  db.pragma("fullfsync = ON")

  const builder = new StateGraph(State).addNode(
    Object.keys(GRAPH).map(
      (step): [string, (state: unknown, config: LangGraphRunnableConfig) => typeof State.Update] => [
        step,
        (_, { configurable }) => ({ results: { [step]: resultOf(configurable?.thread_id, step) } })
      ]
    )
  )
  for (const [step, after] of Object.entries(GRAPH))
    builder.addEdge(after.length > 1 ? [...after] : (after[0] ?? START), step)
  const graph = builder.addEdge("g", END).compile({ checkpointer })

  return {
    run: async () => {
      const thread_id = randomUUID()
      await graph.invoke({ prompt: PROMPT }, { configurable: { thread_id }, durability: "sync" })
      return thread_id
    },
    stored: async (thread_id) => {
      const { next, values } = await graph.getState({ configurable: { thread_id } })
      assert.deepEqual(next, [])
      return values.results
    },
    close: async () => {
      // Checked last, because the checkpointer sets pragmas of its own when it is first used.
      assert.equal(db.pragma("journal_mode", { simple: true }), "wal")
      assert.equal(db.pragma("synchronous", { simple: true }), FULL)
      db.close()
    }
  }
}
