/** `rick completions`: the parser's own scripts, told which values are paths. */
import { Console, Effect } from "effect"
import { Argument, Command, Completions, GlobalFlag } from "effect/cli"

/** These are parsed as text, because `--repo` also takes a name and `--db` a URL. */
const PATHS: Readonly<Record<string, Completions.ArgumentType>> = {
  file: { _tag: "Path", pathType: "file" },
  db: { _tag: "Path", pathType: "file" },
  repo: { _tag: "Path", pathType: "directory" },
  project: { _tag: "Path", pathType: "directory" }
}

const refined = (
  command: Completions.CommandDescriptor,
  top: ReadonlyArray<string>
): Completions.CommandDescriptor => ({
  ...command,
  // Every switch is off by default, so its `--no-` form would only crowd the list.
  flags: command.flags.map((flag) => ({ ...flag, negation: false, type: PATHS[flag.name] ?? flag.type })),
  arguments: command.arguments.map((argument) => ({
    ...argument,
    type: command.name === "help" ? { _tag: "Choice", values: top } : (PATHS[argument.name] ?? argument.type)
  })),
  subcommands: command.subcommands.map((each) => refined(each, top))
})

const config = {
  shell: Argument.Literals("shell", ["bash", "zsh", "fish"]).pipe(Argument.withDescription("Your shell"))
}

/** `root` is a function, because this command is a part of it. */
export const completions = (
  root: () => Command.Command.Any
): Command.Command<"completions", Command.Command.Config.Infer<typeof config>> =>
  Command.make(
    "completions",
    config,
    Effect.fnUntraced(function* ({ shell }) {
      const tree = Completions.fromCommand(root(), { builtIns: [GlobalFlag.Help, GlobalFlag.Version] })
      const top = tree.subcommands.map(({ name }) => name)
      const script = Completions.generate(tree.name, shell, refined(tree, top))
      // For free text with no action zsh shows a hint, and then lists a flag beside it instead of inserting it.
      yield* Console.log(shell === "zsh" ? script.replace(/^( +'\*?:.*:)'$/gm, "$1( )'") : script)
    })
  ).pipe(Command.withDescription("Print the script with which a shell completes commands, flags and paths"))
