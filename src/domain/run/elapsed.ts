import { isOver } from "./run.ts"
import type { RunStatus } from "./status.ts"

/** In milliseconds. A run ends with its last step: cleaning up or erasing it may update it weeks later. */
export const elapsed = (run: RunStatus, now: number): number => {
  const ends = run.steps.flatMap(({ ended_at }) => ended_at ?? []).toSorted()
  return (isOver(run) ? Date.parse(ends.at(-1) ?? run.updated_at) : now) - Date.parse(run.created_at)
}
