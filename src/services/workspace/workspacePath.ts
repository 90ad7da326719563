/** Where a run's files are kept, under Rick's home. */
import { join } from "node:path"

export type Part = "work" | "checks" | "index" | "index.lock" | "made.json"

export const workspacesIn = (home: string): string => join(home, "workspaces")

export const workspacePath = (home: string, run: string, part: Part): string => join(workspacesIn(home), run, part)
