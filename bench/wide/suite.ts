/** The whole of the orchestrator's surface through the built binary, at two sizes. */
import type { Suite } from "../suite.ts"
import { endFakes } from "./afterwards.ts"
import { addHistory, LONG_HISTORY } from "./history.ts"
import { withSite } from "./site.ts"
import { bounded, surface } from "./surface.ts"

export const run: Suite["run"] = () =>
  withSite(
    (store) => addHistory(store, 0),
    (small) =>
      withSite(
        (store) => addHistory(store, LONG_HISTORY),
        async (large) => [...(await bounded({ small, large })), ...(await surface({ small, large }))]
      )
  ).finally(endFakes)
