import { Effect } from "effect"
import type { Run } from "../../domain/run/run.ts"
import type { Site } from "./Workspaces.ts"

/** A run's site, for work outside any step, which has no log. Absent for a run without a repository. */
export const quietSite = ({ id, plan: { repo, settings } }: Pick<Run, "id" | "plan">): Site | undefined =>
  repo && { run: id, repo, settings, log: () => Effect.void }
