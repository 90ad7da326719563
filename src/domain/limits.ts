/** How much of each input Rick takes. It imports nothing, because the hook loads it. */

export interface Limit {
  /** This much works, and one more is refused. */
  readonly most: number
  readonly unit: string
  /** What is measured, for the manual. */
  readonly description: string
  /** The next step, for someone who is past it. */
  readonly advice: string
}

const MIB = 1024 * 1024

const limit = (most: number, unit: string, description: string, advice: string): Limit => ({
  most,
  unit,
  description,
  advice
})

const NAME_A_FILE = "Commit the long part and name its file."

export const LIMITS = {
  prompt: limit(1_000_000, "characters", "The prompt of a run or a job", NAME_A_FILE),
  guidance: limit(500_000, "characters", "Guidance for a run, or the reason for steering it", NAME_A_FILE),
  request: limit(
    8 * MIB,
    "bytes",
    "An HTTP request's body, a WebSocket message, or an MCP message over HTTP or stdio",
    "Send less at once, or name a file that holds the long part."
  ),
  recordDepth: limit(64, "levels", "Nesting in the `tool_input` of a recorded turn", "Send it as text in `content`."),
  hookPayload: limit(32 * MIB, "bytes", "What an agent gives the hook for one event", "Later events are recorded."),
  query: limit(100_000, "characters", "A search query, or a question to memory", "Ask in fewer words."),
  memoryText: limit(100_000, "characters", "The text of an imported note, or of a decision", "Split it into parts."),
  importLine: limit(8 * MIB, "bytes", "A line of notes or of an export", "Split it into several records."),
  importFile: limit(384 * MIB, "bytes", "A file to import", "Split it by lines, and import the parts."),
  userFile: limit(MIB, "bytes", "`config.yaml`, `env`, a workflow file or a persona", "Shorten or split it."),
  yamlDepth: limit(32, "levels", "Nesting in a YAML file", "Check its brackets and indentation."),
  yamlAliases: limit(2000, "aliases", "Aliases in a YAML file", "Write some of their values out."),
  yamlValues: limit(500_000, "values", "A YAML file, with its aliases written out", "Repeat less through aliases."),
  steps: limit(1000, "steps", "A workflow, with the steps added while it runs", "Split it into several workflows."),
  chainDepth: limit(5, "levels", "Steps that add or trigger one another", "Add the later steps from an earlier one."),
  triggered: limit(500, "steps", "Steps that events trigger in one run", "Subscribe to fewer events."),
  handlers: limit(256, "handlers", "Handlers connected at once", "Close one."),
  grpcConnections: limit(1024, "connections", "gRPC connections at once. A further one is closed", "Close one."),
  grpcMessage: limit(4 * MIB, "bytes", "A gRPC message", "Hand on less."),
  handlerEvents: limit(100, "events", "Events in one result of a handler", "Send fewer."),
  handlerEvent: limit(
    64_000,
    "characters",
    "One event from a handler, apart from its output",
    "Put long text in the output."
  ),
  watches: limit(10_000, "runs", "Runs that one gRPC stream watches by id", "Watch all of them instead."),
  backlog: limit(
    10_000,
    "messages",
    "Messages that a gRPC stream has yet to read",
    "Reconnect, and watch the runs by id."
  )
} satisfies Readonly<Record<string, Limit>>

/** Such as "8 MiB" or "1000 steps". */
export const amountOf = ({ most, unit }: Limit): string => (unit === "bytes" ? `${most / MIB} MiB` : `${most} ${unit}`)

/** The refusal of `subject`, such as "The prompt". */
export const pastLimit = (subject: string, past: Limit): string =>
  `${subject} is over the limit of ${amountOf(past)}. ${past.advice}`
