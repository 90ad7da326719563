/** Which program a backend's name stands for. */
import { Effect, Record } from "effect"
import { resolve } from "node:path"
import { KNOWN_BACKENDS } from "../../domain/agent/backends.ts"
import { Refused } from "../../domain/errors.ts"
import type { RunSettings } from "../../domain/settings/settings.ts"
import { suggest } from "../../domain/text.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Processes } from "../../services/system/Processes.ts"
import { Settings } from "../../services/system/Settings.ts"
import type { AgentCli, KnownCli } from "./agentCli.ts"
import { antigravity } from "./antigravity.ts"
import { claude } from "./claude.ts"
import { codex } from "./codex.ts"
import { commandCli } from "./command.ts"
import { gemini } from "./gemini.ts"
import { opencode } from "./opencode.ts"

export const CLIS: Readonly<Record<(typeof KNOWN_BACKENDS)[number], KnownCli>> = {
  claude,
  codex,
  gemini,
  opencode,
  antigravity
}

interface Located {
  readonly cli: AgentCli
  readonly command: string
}

export const namesIn = (settings: RunSettings): ReadonlyArray<string> => [
  ...new Set([...KNOWN_BACKENDS, ...Record.keys(Record.filter(settings.backends, (own) => own.command !== undefined))])
]

export const makeLocate = Effect.gen(function* () {
  const processes = yield* Processes
  const environment = yield* Environment
  const { variables } = yield* Settings
  const fromHome = (word: string): string => word.replace(/^~(?=\/)/, () => environment.userHome)

  return Effect.fnUntraced(function* (
    name: string,
    settings: RunSettings,
    project = environment.cwd
  ): Effect.fn.Return<Located, Refused> {
    const known = Object.values(CLIS).find((cli) => cli.name === name)
    const [program, ...args] = settings.backends[name]?.command ?? []
    const cli = program === undefined ? known : commandCli(args.map(fromHome))
    if (cli === undefined)
      return yield* new Refused({ message: `There is no backend "${name}". ${suggest(name, namesIn(settings))}` })

    const wanted = program ?? ((known && (yield* variables)[known.binVariable]) || known?.program || name)
    const command = yield* processes.which(
      wanted.includes("/") ? resolve(project, fromHome(wanted)) : wanted,
      settings.path
    )
    if (command !== undefined) return { cli, command }
    const problem = wanted.includes("/") ? `${wanted} is not an executable file` : `the ${wanted} CLI is not on PATH`
    const fix =
      program === undefined
        ? `Install it (${known?.install}) or set ${known?.binVariable}`
        : `Correct \`backends.${name}.command\``
    return yield* new Refused({ message: `Cannot start: ${problem}. ${fix}, or choose another with --backend` })
  })
})
