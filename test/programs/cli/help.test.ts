import * as NodeServices from "@effect/platform-node/NodeServices"
import { Console, Effect } from "effect"
import { CliOutput, Command } from "effect/cli"
import { expect, it } from "vitest"
import { describeMistake, presenter, respelled } from "../../../src/programs/cli/help.ts"
import { commandTree } from "../../../src/programs/cli/main.ts"

const nothing = () => Effect.void
const tree = commandTree({ serve: nothing, init: nothing, service: nothing, demo: Effect.void, doctor: Effect.void })

/** What the parser prints or refuses. No command is carried out. */
const parse = (args) => {
  const printed = []
  return Command.runWith(Command.withHandler(tree, nothing), { version: "1.2.3" })(respelled(tree, args)).pipe(
    Effect.match({
      onSuccess: () => ({ page: printed.join("\n") }),
      onFailure: (error) => ({ mistake: describeMistake(tree, error) })
    }),
    Effect.provideService(CliOutput.Presenter, presenter),
    Effect.provideService(Console.Console, { ...console, log: (text) => printed.push(text) }),
    Effect.provide(NodeServices.layer),
    Effect.runPromise
  )
}

const pathsIn = (command) => [
  [],
  ...command.subcommands
    .flatMap(({ commands }) => commands)
    .flatMap((each) => pathsIn(each).map((path) => [each.name, ...path]))
]

const wordsOf = (line) =>
  line
    .replace(/ [<>|] .*/, "")
    .match(/"[^"]*"|\S+/g)
    .map((word) => word.replaceAll('"', ""))

it("gives every command a description, and examples of it that parse", async () => {
  expect(pathsIn(tree).length).toBeGreaterThan(50)
  for (const path of pathsIn(tree)) {
    const name = ["rick", ...path].join(" ")
    const { page } = await parse(["help", ...path])
    expect(page, name).toMatch(/^DESCRIPTION\n {2}\S.{10}/)
    const examples = page.split("\n\nEXAMPLES\n")[1]?.match(/(?<=^ +)rick .*/gm) ?? []
    expect(examples.length, name).toBeGreaterThan(0)
    for (const example of examples) {
      expect(example.startsWith(name), example).toBe(true)
      expect((await parse(wordsOf(example).slice(1))).mistake, example).toBeUndefined()
    }
  }
})

it.each([
  ["stauts", 'Did you mean "status"?'],
  ["help stauts", 'Did you mean "status"?'],
  ["search prices", 'Did you mean "memory search"?'],
  ["ls", '`rick` has no command "ls". Did you mean "status"?\nSee `rick --help`.'],
  ["memory serch prices", '`rick memory` has no command "serch". Did you mean "search"?\nSee `rick memory --help`.'],
  ['"Fix the date parser"', "use `rick run"],
  ["memory search", "query"],
  ["status --limit many", "many"],
  ["service install --pritn", "--print"]
])("explains `rick %s`", async (line, hint) => {
  expect((await parse(wordsOf(line))).mistake).toContain(hint)
})
