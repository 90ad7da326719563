/** `config.yaml` as users write it, and the settings that a run pins. */
import { Schema } from "effect"
import { ChatSettings } from "./chat.ts"
import { ConfineSettings } from "./confine.ts"
import { Milliseconds } from "./duration.ts"
import { Entries, key } from "./key.ts"
import { ContainerSettings, Mebibytes, SandboxChoice, VmSettings } from "./sandbox.ts"
import { ConfluenceSettings, Formats, JiraSettings, Publish } from "./trackers.ts"
import { Triggers } from "./triggers.ts"

const Words = Schema.Array(Schema.String)
const Commands = Schema.ArrayEnsure(Schema.String)
const Names = Schema.ArrayEnsure(
  Schema.String.check(
    Schema.isPattern(/^[\w.-]+$/, { expected: "names of variables, such as [API_KEY, DATABASE_URL]" })
  )
)
const Command = Schema.String.annotate({ expected: "a command, in quotes if it could be read as another value" })
const Port = Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: 65_535 }))

const BackendSettings = Schema.Struct({
  command: key(
    Schema.NonEmptyArray(Schema.String).annotate({ expected: "a list such as [node, /opt/agent.mjs]" }),
    "A program and its arguments. It runs in the workspace with the prompt on stdin, and its stdout is the answer."
  ),
  env: key(Names, "Further variables for this backend, from the shell or the env file.")
})
const StepSettings = Schema.Struct({
  backend: key(Schema.String, "The backend for this step."),
  model: key(Schema.String, "The model for this step, as its backend names it.")
})

const Amount = Schema.Finite.annotate({ expected: "a plain number such as 5 or 2000000" }).check(
  Schema.isGreaterThan(0)
)

const Budget = Schema.Struct({
  usd: key(Amount, "Dollars, as far as the backends report them. Default: no limit."),
  tokens: key(Amount, "Tokens, cached ones included. Default: 20000000.")
}).annotate({ expected: "amounts, such as { usd: 5 }" })

const Checks = Schema.Record(Schema.String, Command.check(Schema.isPattern(/\S/, { expected: "a command" }))).annotate({
  expected: "names with their commands, such as { test: npm test }"
})

const Gate = Schema.Struct({
  ports: key(Schema.ArrayEnsure(Port), "Ports on this machine's loopback that checks may reach."),
  env: key(Names, "Variables that checks get, from the shell or the env file."),
  read: key(Entries, "Paths that checks may read: absolute, from ~, or relative to your checkout."),
  write: key(Entries, "Paths that checks may read and write: absolute, from ~, or relative to your checkout."),
  memory: key(
    Mebibytes,
    "The memory of a check, such as 2G. In bubblewrap it is for each process. Default: 4G in a container or VM, else no limit."
  ),
  serial: key(Schema.Boolean, "Runs take turns at their checks, as when they share a database. Default: false.")
})

const Timeouts = Schema.Struct({
  step: key(Milliseconds, "For one agent call, and for setup. Default: 30m."),
  idle: key(Milliseconds, "For an agent CLI's silence. Default: 6m."),
  check: key(Milliseconds, "For each check, and for the commit with its hooks. Default: 10m."),
  stall: key(
    Milliseconds,
    "A step that says nothing for this long is reported as stalled, in the status and to `notify`. Default: 45m."
  )
})

export const SettingsFile = Schema.Struct({
  backend: key(
    Schema.String,
    "The agent for every step: claude, codex, gemini, opencode, antigravity or one of `backends`. `--backend` overrides it. Default: the first found."
  ),
  fallback: key(Entries, "Backends to use, in order, while a step's own has no quota left."),
  budget: key(Budget, "What one run may spend before it pauses."),
  notify: key(Commands, "Shell commands or URLs that hear when a run ends or needs you."),
  backends: key(Schema.Record(Schema.String, BackendSettings), "Your own backends, and variables for any, by name."),
  steps: key(Schema.Record(Schema.String, StepSettings), "The backend and model of single steps, by the step's name."),
  setup: key(Command, 'A shell command that installs dependencies, or "" for none. Default: detected.'),
  copy: key(Entries, "Uncommitted files or directories that a workspace needs. They are never committed."),
  checks: key(Checks, "Shell commands by name. All of them run, in order, and must exit 0. Default: detected."),
  allow: key(Commands, "Further commands that the developer may run, each with any arguments."),
  sandbox: key(
    SandboxChoice,
    "Where checks run: auto confines them on this machine, container and vm use one, and host leaves them, agents, setup and git hooks unconfined. Default: auto."
  ),
  container: key(ContainerSettings, "The image and engine for `sandbox: container`."),
  vm: key(VmSettings, "The kernel and acceleration for `sandbox: vm`."),
  gate: key(Gate, "What checks may reach from inside the sandbox."),
  confine: key(ConfineSettings, "What agents, setup and git hooks may reach beyond the workspace."),
  publish: key(
    Publish,
    "Whether the commit is pushed, or also gets a pull request. Default: pr for a ticket whose remote is GitHub, else none."
  ),
  formats: key(Formats, "How branches, commits and pull requests are named."),
  language: key(Schema.String, "The language in which agents write for people."),
  jira: key(JiraSettings, "How Rick creates and moves Jira tickets."),
  confluence: key(ConfluenceSettings, "How Rick writes to Confluence pages."),
  triggers: key(Triggers, "What starts runs by itself. Only in your own file, not in a project's."),
  chat: key(ChatSettings, "The model behind the web UI's chat. Only in your own file, not in a project's."),
  max_iterations: key(Schema.Natural, "Rounds of feedback, unless the workflow has its own number. Default: 3."),
  width: key(
    Schema.Int.check(Schema.isGreaterThan(0)),
    "How many agents may work at once, across all runs. Default: 4."
  ),
  timeouts: key(Timeouts, "Time limits, each such as 90s, 30m or 2h.")
})
export type SettingsFile = typeof SettingsFile.Type

/** What checks may reach from inside the sandbox. */
export const Grants = Schema.Struct({
  ports: Schema.Array(Schema.Int),
  env: Words,
  read: Words,
  write: Words,
  /** In mebibytes. */
  memory: Schema.optional(Schema.Finite),
  serial: Schema.Boolean
})

export const RunSettings = Schema.Struct({
  /** The caller's PATH, on which agents, setup and checks find their programs. */
  path: Schema.String,
  backend: Schema.optional(Schema.String),
  fallback: Words,
  budget: Schema.Struct({ usd: Schema.optional(Schema.Finite), tokens: Schema.Finite }),
  backends: Schema.Record(Schema.String, BackendSettings),
  steps: Schema.Record(Schema.String, StepSettings),
  /** The text of each persona that the workflow uses. */
  personas: Schema.Record(Schema.String, Schema.String),
  setup: Schema.optional(Schema.String),
  /** Brings the lock files in line with edited manifests. */
  relock: Schema.optional(Schema.String),
  copy: Words,
  checks: Schema.optional(Schema.Record(Schema.String, Schema.String)),
  allow: Words,
  sandbox: SandboxChoice,
  container: Schema.optional(ContainerSettings),
  vm: Schema.optional(VmSettings),
  gate: Grants,
  confine: Schema.optional(ConfineSettings),
  publish: Schema.optional(Publish),
  formats: Schema.optional(Formats),
  language: Schema.optional(Schema.String),
  jira: Schema.optional(JiraSettings),
  confluence: Schema.optional(ConfluenceSettings),
  max_iterations: Schema.Int,
  width: Schema.Int,
  timeouts: Schema.Struct({ step: Schema.Finite, idle: Schema.Finite, check: Schema.Finite, stall: Schema.Finite })
})
export type RunSettings = typeof RunSettings.Type

/** The project's file overrides the user's, key by key. `checks` and lists are replaced whole. */
export const mergeSettings = (path: string, user: SettingsFile, project: SettingsFile): RunSettings => {
  const file = { ...user, ...project }
  return {
    path,
    backend: file.backend,
    fallback: file.fallback ?? [],
    budget: { tokens: 20_000_000, ...user.budget, ...project.budget },
    backends: { ...user.backends, ...project.backends },
    steps: { ...user.steps, ...project.steps },
    personas: {},
    setup: file.setup,
    copy: file.copy ?? [],
    checks: file.checks,
    allow: file.allow ?? [],
    sandbox: file.sandbox ?? "auto",
    container: file.container && { ...user.container, ...project.container },
    vm: file.vm && { ...user.vm, ...project.vm },
    gate: { ports: [], env: [], read: [], write: [], serial: false, ...user.gate, ...project.gate },
    confine: file.confine && { ...user.confine, ...project.confine },
    publish: file.publish,
    formats: file.formats && { ...user.formats, ...project.formats },
    language: file.language,
    jira: file.jira && { ...user.jira, ...project.jira },
    confluence: file.confluence,
    max_iterations: file.max_iterations ?? 3,
    width: file.width ?? 4,
    timeouts: {
      step: 30 * 60_000,
      idle: 6 * 60_000,
      check: 10 * 60_000,
      stall: 45 * 60_000,
      ...user.timeouts,
      ...project.timeouts
    }
  }
}

export const backendOf = (settings: RunSettings, step: string): string | undefined =>
  settings.steps[step]?.backend ?? settings.backend

/** The backends that a step may use, in order of preference. */
export const backendsOf = (settings: RunSettings, step: string): ReadonlyArray<string | undefined> => [
  ...new Set([backendOf(settings, step), ...settings.fallback])
]
