/** What an agent in a run may do with memory: search and ask, in its own project alone. */
import { Effect, Struct } from "effect"
import { Refused } from "../../domain/errors.ts"
import { MemoryApi } from "../../services/memory/MemoryApi.ts"
import { hasMemory, locateProject } from "../hook/project.ts"
import { MemoryTools } from "./memoryTools.ts"

const { simple_rick_ask: ask, simple_rick_search: search } = MemoryTools.tools

export const RECALL_TOOLS = [
  search.setParameters(search.parametersSchema.mapFields(Struct.omit(["project"]))),
  ask.setParameters(ask.parametersSchema.mapFields(Struct.omit(["project"])))
] as const

/** Does no background work, and says nothing of other projects, as the usual refusal would. */
export const recallMemory = (directory: string): Effect.Effect<MemoryApi["Service"], never, MemoryApi> =>
  Effect.map(MemoryApi, ({ open }) => ({
    open: Effect.suspend(() =>
      hasMemory(locateProject(directory)?.root ?? directory)
        ? Effect.map(open, (memory) => ({ ...memory, attend: () => Effect.void }))
        : Effect.fail(new Refused({ message: "This project has no memory yet. Go on without it." }))
    )
  }))
