/** Help pages, their examples, and what a mistyped command line is told. */
import { Console, Effect } from "effect"
import { Argument, type CliError, CliOutput, Command } from "effect/cli"
import { suggest } from "../../domain/text.ts"
import { paint } from "./format.ts"

/** By command, without the leading `rick`. */
const EXAMPLES: Readonly<Record<string, ReadonlyArray<string>>> = {
  "": ["demo", "init", 'run "Make parseDate accept two-digit years"', "help run"],
  demo: ["demo"],
  init: ["init", "init --yes --agent claude --agent codex", "init --memory-only --provider openai", "init --remove"],
  doctor: ["doctor", "doctor --json"],
  run: [
    'run "Make parseDate accept two-digit years"',
    "run SHOP-12",
    "run SHOP-12 --dry-run",
    "run --dag pr-review --pr 7",
    "run - --dag develop-only --detach < task.md"
  ],
  ui: ["ui", "ui --print"],
  status: ["status", "status 3f9a", "status --limit 100 --json"],
  wait: ["wait 3f9a"],
  logs: ["logs 3f9a -f", "logs 3f9a developer --prompts"],
  diff: ["diff 3f9a --stat", "diff 3f9a > change.patch"],
  events: ["events 3f9a", "events 3f9a --json"],
  find: ["find status paused", "find ticket SHOP-12", "find repo ."],
  stats: ["stats", "stats --repo . --since 30d"],
  pause: ["pause 3f9a"],
  resume: ["resume 3f9a"],
  cancel: ['cancel 3f9a --reason "Wrong ticket"'],
  retry: ["retry 3f9a", "retry 3f9a --from developer --backend codex"],
  approve: ["approve 3f9a", 'approve 3f9a --override "The old format stays on purpose"'],
  reject: ['reject 3f9a --reason "Too wide a change"', "reject 3f9a --skip"],
  guide: ['guide 3f9a "Keep the public API as it is"', 'guide 3f9a "Look at the locking" --step reviewer'],
  publish: ["publish 3f9a", 'publish 3f9a --ready --title "Accept two-digit years"'],
  waves: ["waves SHOP-1", "waves launch SHOP-1"],
  "waves plan": ["waves plan SHOP-1"],
  "waves launch": ["waves launch SHOP-1 --dry-run", "waves launch SHOP-1 --wave 2"],
  "waves status": ["waves status SHOP-1"],
  workflows: ["workflows", "workflows show workspace-dev"],
  "workflows list": ["workflows list"],
  "workflows show": ["workflows show workspace-dev"],
  "workflows validate": ["workflows validate .rick/workflows/docs-dev.yaml"],
  "workflows schema": ["workflows schema", "workflows schema config > config.schema.json"],
  memory: ['memory search "retry policy"', "memory status --project ../shop"],
  "memory search": ['memory search "retry policy"', "memory search cache --limit 3 --before 2026-03-01"],
  "memory ask": ['memory ask "Why do we store prices in cents?"'],
  "memory briefing": ["memory briefing", 'memory briefing "the checkout page"'],
  "memory lessons": ["memory lessons", "memory lessons --all"],
  "memory lessons pin": ["memory lessons pin 7c41e0b2"],
  "memory lessons unpin": ["memory lessons unpin 7c41e0b2"],
  "memory lessons retire": ["memory lessons retire 7c41e0b2"],
  "memory lessons restore": ["memory lessons restore 7c41e0b2"],
  "memory import": ["memory import notes.jsonl"],
  "memory export": ["memory export > memory.jsonl"],
  "memory forget": ["memory forget 7c41e0b2", 'memory forget --text "staging.example.com"'],
  "memory prune": ["memory prune --days 7"],
  "memory drain": ["memory drain"],
  "memory status": ["memory status"],
  workspaces: ["workspaces", "workspaces clean"],
  "workspaces clean": ["workspaces clean", "workspaces clean 3f9a --force"],
  "dead-letters": ["dead-letters"],
  "dead-letters replay": ["dead-letters replay 4"],
  serve: ["serve", "serve --addr :0 --backend codex"],
  stop: ["stop"],
  service: ["service install", "service uninstall"],
  "service install": ["service install", "service install --print", "service install --addr :58100 --grpc-addr :59100"],
  "service uninstall": ["service uninstall"],
  mcp: ["mcp --print-config", "mcp --memory-only --project ../shop"],
  hook: ["hook claude < payload.json"],
  completions: [
    "completions bash > ~/.local/share/bash-completion/completions/rick",
    "completions zsh > ~/.zfunc/_rick",
    "completions fish > ~/.config/fish/completions/rick.fish"
  ],
  help: ["help run", "help memory search"]
}

/** A mistake gets its own message on stderr rather than a page of help on stdout. */
export const presenter: CliOutput.Presenter = {
  present: (event) => {
    if (event._tag === "InvalidInvocation") return Effect.void
    if (event._tag === "Version") return CliOutput.defaultPresenter.present(event)
    const listed = (EXAMPLES[event.commandPath.slice(1).join(" ")] ?? []).map((line) => ({ command: `rick ${line}` }))
    const examples = event.helpDoc.examples ?? listed
    const formatter = CliOutput.defaultFormatter({ colors: paint("bold", "") !== "" })
    // The formatter leaves no gap between a list of subcommands and the examples.
    return Console.log(formatter.formatHelpDoc({ ...event.helpDoc, examples }).replace(/\n+(\S*EXAMPLES)/, "\n\n$1"))
  }
}

const subcommandsOf = ({ subcommands }: Command.Command.Any): ReadonlyArray<Command.Command.Any> =>
  subcommands.flatMap(({ commands }) => commands)

const commandAt = (
  command: Command.Command.Any,
  [name, ...rest]: ReadonlyArray<string>
): Command.Command.Any | undefined => {
  const next = subcommandsOf(command).find((each) => each.name === name)
  return name === undefined ? command : next && commandAt(next, rest)
}

const sorted = (word: string): string => word.toLowerCase().split("").toSorted().join("")

/** What other tools call their list of work. */
const LISTING = /^(ls|list|ps|runs)$/

const unknown = (root: Command.Command.Any, path: ReadonlyArray<string>, typed: string): string => {
  const siblings = subcommandsOf(commandAt(root, path.slice(1)) ?? root)
  const names = siblings.map(({ name }) => name)
  const nested = siblings.filter((each) => commandAt(each, [typed])).map(({ name }) => `${name} ${typed}`)
  // Swapped letters are the commonest slip, and by edit distance "stauts" is nearer to "stats" than to "status".
  const alias = path.length === 1 && LISTING.test(typed) ? ["status"] : []
  const [meant] = [...alias, ...names.filter((name) => sorted(name) === sorted(typed)), ...nested]
  const hint =
    meant !== undefined
      ? `Did you mean "${meant}"?`
      : path.length === 1 && /\s/.test(typed)
        ? 'To start a task, use `rick run "YOUR TASK"`.'
        : suggest(typed, names)
  return `\`${path.join(" ")}\` has no command "${typed}". ${hint}`
}

export const describeMistake = (root: Command.Command.Any, { commandPath, errors }: CliError.ShowHelp): string => {
  const stray = errors.find((error) => error._tag === "UnknownSubcommand")
  const lines = stray ? [unknown(root, commandPath, stray.subcommand)] : errors.map(({ message }) => message)
  return [...lines, `See \`${commandPath.join(" ")} --help\`.`].join("\n")
}

/** Only to be listed and completed: `respelled` turns it into `--help`. */
export const help = Command.make("help", {
  command: Argument.String("command").pipe(Argument.withDescription("The command to explain"), Argument.variadic())
}).pipe(Command.withDescription("Explain a command, with examples"))

/** Rewrites the other usual spellings: `help run`, `version` and `--completions bash`. */
export const respelled = (root: Command.Command.Any, args: ReadonlyArray<string>): ReadonlyArray<string> => {
  const [first, ...rest] = args
  if (first === "version") return ["--version"]
  if (first === "--completions") return ["completions", ...rest]
  if (first !== "help") return args
  const path = rest.filter((word) => !word.startsWith("-"))
  if (path.length === 0) return args.length === 1 ? ["--help"] : ["help", "--help"]
  const known = path.filter((_, index) => commandAt(root, path.slice(0, index + 1)))
  // With `--help`, a word that is no command would get the top page instead of a suggestion.
  return known.length === 0 ? path.slice(0, 1) : [...known, "--help"]
}
