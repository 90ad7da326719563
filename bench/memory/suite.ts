/** What memory costs: in an agent's time, at scale, and on the disk. */
import type { Row } from "../suite.ts"
import { disk } from "./disk.ts"
import { embedding } from "./embedding.ts"
import { hook } from "./hook.ts"
import { scale } from "./scale.ts"

export const run = async (): Promise<ReadonlyArray<Row>> => [
  ...(await hook()),
  ...(await scale()),
  ...(await disk()),
  ...(await embedding())
]
