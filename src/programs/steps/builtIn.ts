/** The handlers that every Rick has. */
import type { FileSystem } from "effect"
import type { Handler } from "../../services/run/Handlers.ts"
import type { Git } from "../../services/workspace/Git.ts"
import type { Sandbox } from "../../services/workspace/Sandbox.ts"
import type { Workspaces } from "../../services/workspace/Workspaces.ts"
import type { AgentServices } from "./agent.ts"
import { qualityGate, run } from "./checks.ts"
import { committer } from "./committer.ts"
import { contextSnapshot } from "./contextSnapshot.ts"
import { developer } from "./developer.ts"
import { job } from "./job.ts"
import { persona, qa, reviewer } from "./judge.ts"
import { workspace } from "./workspace.ts"

export type StepServices = AgentServices | Git | Workspaces | Sandbox | FileSystem.FileSystem

export const builtInHandlers: ReadonlyArray<Handler<StepServices>> = [
  workspace,
  contextSnapshot,
  developer,
  job,
  reviewer,
  qa,
  persona,
  qualityGate,
  run,
  committer
]
