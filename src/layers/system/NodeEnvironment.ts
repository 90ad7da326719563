/** The environment of this process. */
import { Effect, Layer, Predicate, Record } from "effect"
import * as UserDirectories from "effect/persistence/UserDirectories"
import { homedir } from "node:os"
import { isAbsolute, join, resolve } from "node:path"
import { expandHome } from "../../domain/workspace/paths.ts"
import { Environment } from "../../services/system/Environment.ts"
import manifest from "../../../package.json" with { type: "json" }

const make = Effect.fnUntraced(function* (packageDir: string) {
  const variables = Record.filter(process.env, Predicate.isString)
  const userHome = homedir()
  const stateDir = Effect.orElseSucceed(UserDirectories.make().state("rick"), () =>
    join(userHome, ".local", "state", "rick")
  )
  const configHome = variables.XDG_CONFIG_HOME
  return Environment.of({
    home: variables.RICK_HOME ? resolve(expandHome(variables.RICK_HOME, userHome)) : yield* stateDir,
    configDir: join(configHome && isAbsolute(configHome) ? configHome : join(userHome, ".config"), "rick"),
    userHome,
    packageDir,
    version: manifest.version,
    cwd: process.cwd(),
    variables: { ...variables, HOME: userHome }
  })
})

export const layer = (packageDir: string): Layer.Layer<Environment> => Layer.effect(Environment, make(packageDir))
