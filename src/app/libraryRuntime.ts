/** Runs before the rest of the library is loaded. This file must load on Node 18. */
import { isNewEnough } from "./runtime.ts"

export const prepareRuntime = (): void => {
  if (!isNewEnough)
    throw new Error(
      `The rick library needs Node 22.19 or later, and this is ${process.versions.node}. Install Node 24.`
    )
  // Node 22 warns when its SQLite first loads, which is nothing that a user can act on. Nothing else runs in between.
  const { emitWarning } = process
  process.emitWarning = () => {}
  try {
    process.getBuiltinModule("node:sqlite")
  } finally {
    process.emitWarning = emitWarning
  }
}
