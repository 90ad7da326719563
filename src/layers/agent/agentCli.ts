/** What differs between agent programs. The runner owns everything else. */
import type { AgentFailed, AgentProgress, AgentRequest } from "../../services/agent/Backends.ts"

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
  line(line: string, from: "stdout" | "stderr"): ReadonlyArray<AgentEvent>
  /** The result of a process that exited before any answer or failure. */
  exit(exit: Exit): string | AgentFailed
}

export interface AgentCli {
  /** Its own variables, passed on from the server's environment. */
  readonly variables?: (all: Readonly<Record<string, string>>) => Readonly<Record<string, string>>
  /** It reports as it works, so long silence means that it is stuck. */
  readonly reportsProgress: boolean
  args(request: AgentRequest): ReadonlyArray<string>
  decoder(): Decoder
  /** Whether a failure means that the conversation to continue is gone. */
  readonly forgot?: (failure: AgentFailed) => boolean
}

/** A CLI that Rick knows, and finds by itself. */
export interface KnownCli extends AgentCli {
  readonly name: string
  /** The variable that overrides where it is. */
  readonly binVariable: string
  readonly install: string
}
