/** `config.yaml` as users write it, and the settings that a run pins. */
import { Schema } from "effect"
import { Milliseconds } from "./duration.ts"
import { ConfluenceSettings, Formats, JiraSettings, Publish } from "./trackers.ts"
import { Triggers } from "./triggers.ts"

const Words = Schema.Array(Schema.String)
const List = Schema.optionalKey(Schema.ArrayEnsure(Schema.String))
const Text = Schema.optionalKey(Schema.String)
const Command = Schema.String.annotate({ expected: "a command, in quotes if it could be read as another value" })
const Port = Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: 65_535 }))
const SandboxChoice = Schema.Literals(["auto", "host"])

const BackendSettings = Schema.Struct({
  command: Schema.optionalKey(
    Schema.NonEmptyArray(Schema.String).annotate({ expected: "a list such as [node, /opt/agent.mjs]" })
  ),
  env: List
})
const StepSettings = Schema.Struct({ backend: Text, model: Text })

const Amount = Schema.optionalKey(
  Schema.Finite.annotate({ expected: "a plain number such as 5 or 2000000" }).check(Schema.isGreaterThan(0))
)

export const SettingsFile = Schema.Struct({
  backend: Text,
  fallback: List,
  budget: Schema.optionalKey(
    Schema.Struct({ usd: Amount, tokens: Amount }).annotate({ expected: "amounts, such as { usd: 5 }" })
  ),
  notify: List,
  backends: Schema.optionalKey(Schema.Record(Schema.String, BackendSettings)),
  steps: Schema.optionalKey(Schema.Record(Schema.String, StepSettings)),
  setup: Schema.optionalKey(Command),
  copy: List,
  checks: Schema.optionalKey(
    Schema.Record(Schema.String, Command.check(Schema.isPattern(/\S/, { expected: "a command" }))).annotate({
      expected: "names with their commands, such as { test: npm test }"
    })
  ),
  allow: List,
  sandbox: Schema.optionalKey(SandboxChoice),
  gate: Schema.optionalKey(
    Schema.Struct({
      ports: Schema.optionalKey(Schema.ArrayEnsure(Port)),
      env: List,
      read: List,
      write: List,
      serial: Schema.optionalKey(Schema.Boolean)
    })
  ),
  publish: Schema.optionalKey(Publish),
  formats: Schema.optionalKey(Formats),
  language: Text,
  jira: Schema.optionalKey(JiraSettings),
  confluence: Schema.optionalKey(ConfluenceSettings),
  triggers: Schema.optionalKey(Triggers),
  max_iterations: Schema.optionalKey(Schema.Natural),
  width: Schema.optionalKey(Schema.Int.check(Schema.isGreaterThan(0))),
  timeouts: Schema.optionalKey(
    Schema.Struct({
      step: Schema.optionalKey(Milliseconds),
      idle: Schema.optionalKey(Milliseconds),
      check: Schema.optionalKey(Milliseconds),
      stall: Schema.optionalKey(Milliseconds)
    })
  )
})
export type SettingsFile = typeof SettingsFile.Type

/** What checks may reach from inside the sandbox. */
export const Grants = Schema.Struct({
  ports: Schema.Array(Schema.Int),
  env: Words,
  read: Words,
  write: Words,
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
  gate: Grants,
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
    gate: { ports: [], env: [], read: [], write: [], serial: false, ...user.gate, ...project.gate },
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
