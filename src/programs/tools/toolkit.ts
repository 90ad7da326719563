/** All of Rick's tools in one toolkit, for MCP and whatever else calls tools. */
import { Context, Effect } from "effect"
import { Toolkit } from "effect/ai"
import type { Caller } from "../../domain/api/runs.ts"
import { MemoryApi } from "../../services/memory/MemoryApi.ts"
import type { Api } from "../../services/system/Api.ts"
import { confluenceToolHandlers, ConfluenceTools } from "./confluenceTools.ts"
import { jiraToolHandlers, JiraTools } from "./jiraTools.ts"
import { runHandlers } from "./handlers.ts"
import { jobHandlers, JobTools } from "./jobTools.ts"
import { memoryHandlers, MemoryTools, type Whereabouts } from "./memoryTools.ts"
import { RECALL_TOOLS, recallMemory } from "./recall.ts"
import { RunTools } from "./runTools.ts"
import { waveToolHandlers, WaveTools } from "./waveTools.ts"

export const AllTools = Toolkit.merge(RunTools, JobTools, WaveTools, JiraTools, ConfluenceTools, MemoryTools)

export interface ToolOptions {
  readonly caller: Caller
  readonly where: Whereabouts
  readonly memoryOnly?: boolean
  /** For an agent in a run. */
  readonly recallOnly?: boolean
}

export interface Tools {
  readonly offered: ReadonlyArray<(typeof AllTools.tools)[keyof typeof AllTools.tools] | (typeof RECALL_TOOLS)[number]>
  readonly handle: Toolkit.WithHandler<typeof AllTools.tools>["handle"]
}

export const toolsFor = Effect.fnUntraced(function* ({
  caller,
  memoryOnly,
  recallOnly,
  where
}: ToolOptions): Effect.fn.Return<Tools, never, Api | MemoryApi> {
  const memory = yield* recallOnly ? recallMemory(where.directory) : MemoryApi
  const { handle, tools } = yield* Effect.provideContext(
    AllTools,
    Context.mergeAll(
      yield* runHandlers(caller),
      yield* jobHandlers(caller),
      yield* waveToolHandlers(caller),
      yield* jiraToolHandlers(caller),
      yield* confluenceToolHandlers(caller),
      yield* Effect.provideService(memoryHandlers(where), MemoryApi, memory)
    )
  )
  if (recallOnly) return { handle, offered: RECALL_TOOLS }
  return { handle, offered: Object.values(tools).filter(({ name }) => !memoryOnly || name in MemoryTools.tools) }
})
