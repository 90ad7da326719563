/** What the built-in handlers may use. */
import type { FileSystem } from "effect"
import type { EventStore } from "../../services/run/EventStore.ts"
import type { ExternalHandlers } from "../../services/run/ExternalHandlers.ts"
import type { Confluence } from "../../services/tracker/Confluence.ts"
import type { GitHub } from "../../services/tracker/GitHub.ts"
import type { Jira } from "../../services/tracker/Jira.ts"
import type { Confinement } from "../../services/workspace/Confinement.ts"
import type { Git } from "../../services/workspace/Git.ts"
import type { Remotes } from "../../services/workspace/Remotes.ts"
import type { Sandbox } from "../../services/workspace/Sandbox.ts"
import type { Workspaces } from "../../services/workspace/Workspaces.ts"
import type { AgentServices } from "./agent.ts"

export type StepServices =
  | AgentServices
  | Confinement
  | Git
  | Remotes
  | Workspaces
  | Sandbox
  | FileSystem.FileSystem
  | EventStore
  | ExternalHandlers
  | Jira
  | Confluence
  | GitHub
