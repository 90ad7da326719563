/** Settings from `config.yaml` and `env`, in the user's config directory and the project's `.rick/`. */
import { Effect, Layer } from "effect"
import { join } from "node:path"
import { parseEnv } from "node:util"
import { Refused } from "../../domain/errors.ts"
import { mergeSettings, SettingsFile } from "../../domain/settings/settings.ts"
import { decodeYaml } from "../../domain/settings/yaml.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Settings } from "../../services/system/Settings.ts"
import { readUserFile } from "./userFiles.ts"

const readSettings = Effect.fnUntraced(function* (directory: string): Effect.fn.Return<SettingsFile, Refused> {
  const file = join(directory, "config.yaml")
  const text = yield* readUserFile(file)
  if (text !== undefined) return (yield* Effect.fromResult(decodeYaml(SettingsFile, file, text))).value
  const misnamed = join(directory, "config.yml")
  if ((yield* readUserFile(misnamed)) === undefined) return {}
  return yield* new Refused({ message: `${misnamed} is not read. Rename it to config.yaml.` })
})

/** `flags` come from the command line. They outrank the user's file, and the project's file outranks them. */
export const layer = (flags: SettingsFile = {}): Layer.Layer<Settings, never, Environment> =>
  Layer.effect(
    Settings,
    Effect.map(Environment, ({ configDir, variables }) => ({
      load: Effect.fnUntraced(function* (project, path) {
        const user = yield* readSettings(configDir)
        const own = project === undefined ? {} : yield* readSettings(join(project, ".rick"))
        return mergeSettings(path, { ...user, ...flags }, own)
      }),
      variables: Effect.map(readUserFile(join(configDir, "env")), (text) => {
        if (text === undefined) return variables
        const entries = Object.entries(parseEnv(text)).map(([name, value = ""]) => [name, value] as const)
        return { ...Object.fromEntries(entries), ...variables }
      })
    }))
  )
