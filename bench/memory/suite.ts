/** What memory costs: in an agent's time, at scale, and on the disk. */
import type { Row } from "../suite.ts"
import { disk } from "./disk.ts"
import { embedding } from "./embedding.ts"
import { hook } from "./hook.ts"
import { assertCovered } from "./surfaces.ts"
import { wide } from "./wide.ts"

export const run = async (): Promise<ReadonlyArray<Row>> => {
  assertCovered()
  return [...(await hook()), ...(await disk()), ...(await embedding()), ...(await wide())]
}
