/** What differs between agent programs. The runner owns everything else. */
import type { Effect, FileSystem, PlatformError, Scope } from "effect"
import type { Variables } from "../../domain/settings/variables.ts"
import type { AgentFailed, AgentProgress, AgentRequest } from "../../services/agent/Backends.ts"
import type { Needs } from "../../services/workspace/Confinement.ts"
import type { RecallServer } from "./recall.ts"

export type AgentEvent =
  | AgentProgress
  /** While a tool runs, silence is not idleness. */
  | { readonly type: "tool"; readonly id: string; readonly running: boolean }
  /** The agent's last word, whether or not its program then exits. */
  | { readonly type: "answer"; readonly text: string }
  | { readonly type: "failure"; readonly failure: AgentFailed }

export interface Exit {
  readonly code: number
  readonly stderr: string
}

/** Follows one process's output. */
export interface Decoder {
  /** `now` dates a reset that is given as a delay or a time of day. */
  line(line: string, from: "stdout" | "stderr", now: number): ReadonlyArray<AgentEvent>
  /** The result of a process that exited before any answer or failure. */
  exit(exit: Exit, now: number): string | AgentFailed
}

/** How to start one process, and how to read it. */
export interface Launch {
  readonly args: ReadonlyArray<string>
  /** Added to its environment. */
  readonly env?: Variables
  /** By default, the prompt. */
  readonly stdin?: string
  readonly decoder: Decoder
}

export interface AgentCli {
  /** Its own variables, passed on from the server's environment. */
  readonly variables?: (all: Variables) => Variables
  /** What it needs of the user's home when it is confined. */
  readonly needs?: (env: Variables) => Needs
  /** Its name for people, if it runs commands in a bubblewrap of its own. */
  readonly nested?: string
  /** It reports as it works, so long silence means that it is stuck. */
  readonly reportsProgress: boolean
  /** The scope closes once the process and its descendants have ended. `recall` is the one MCP server to offer. */
  launch(
    request: AgentRequest,
    env: Variables,
    recall?: RecallServer
  ): Effect.Effect<Launch, AgentFailed | PlatformError.PlatformError, FileSystem.FileSystem | Scope.Scope>
  /** Whether a failure means that the conversation to continue is gone. */
  readonly forgot?: (failure: AgentFailed) => boolean
}

/** A CLI that Rick knows, and finds by itself. */
export interface KnownCli extends AgentCli {
  readonly name: string
  /** Its name on PATH, where that is not `name`. */
  readonly program?: string
  /** The variable that overrides where it is. */
  readonly binVariable: string
  readonly install: string
  /** Signs of a login that can be read without starting it. One in the system's keychain may leave none. */
  readonly login?: {
    readonly variables: RegExp
    readonly files: (env: Variables) => ReadonlyArray<string>
    readonly fix: string
  }
}
