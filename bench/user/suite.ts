/** What users feel, through the built binary. */
import type { Suite } from "../suite.ts"
import { liveRuns } from "./liveRuns.ts"
import { overhead } from "./overhead.ts"
import { startUp } from "./startUp.ts"

export const run: Suite["run"] = async () => [...(await startUp()), ...(await overhead()), ...(await liveRuns())]
