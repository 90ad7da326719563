/** Settings from `config.yaml` and `env`, in the user's config directory and the project's `.rick/`. */
import { Effect, Layer } from "effect"
import { join } from "node:path"
import { Refused } from "../../domain/errors.ts"
import { decodeEnv } from "../../domain/settings/envFile.ts"
import { mergeSettings, SettingsFile } from "../../domain/settings/settings.ts"
import { NO_TRIGGERS } from "../../domain/settings/triggers.ts"
import type { Variables } from "../../domain/settings/variables.ts"
import { decodeYaml } from "../../domain/settings/yaml.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Settings } from "../../services/system/Settings.ts"
import { readNamedFile } from "./userFiles.ts"

const readSettings = Effect.fnUntraced(function* (
  directory: string,
  configDir: string
): Effect.fn.Return<SettingsFile, Refused> {
  const file = join(directory, "config.yaml")
  const text = yield* readNamedFile(file)
  if (text === undefined) return {}
  const { refuse, value } = yield* Effect.fromResult(decodeYaml(SettingsFile, file, text))
  if (directory === configDir) return value
  const own = join(configDir, "config.yaml")
  if (value.triggers) return yield* refuse(["triggers"], `A project cannot set triggers. Move them to ${own}.`)
  if (value.chat) return yield* refuse(["chat"], `A project cannot set chat. Move it to ${own}.`)
  return value
})

const readVariables = Effect.fnUntraced(function* (
  file: string,
  shell: Variables
): Effect.fn.Return<Variables, Refused> {
  const text = yield* readNamedFile(file)
  return text === undefined ? shell : { ...(yield* Effect.fromResult(decodeEnv(file, text))), ...shell }
})

const readBoth = (
  configDir: string,
  project: string | undefined
): Effect.Effect<Record<"user" | "own", SettingsFile>, Refused> =>
  Effect.all({
    user: readSettings(configDir, configDir),
    own: project === undefined ? Effect.succeed({}) : readSettings(join(project, ".rick"), configDir)
  })

/** `flags` come from the command line. They outrank the user's file, and the project's file outranks them. */
export const layer = (flags: SettingsFile = {}): Layer.Layer<Settings, never, Environment> =>
  Layer.effect(
    Settings,
    Effect.map(Environment, ({ configDir, variables }) => ({
      load: (project, path) =>
        Effect.map(readBoth(configDir, project), ({ own, user }) => mergeSettings(path, { ...user, ...flags }, own)),
      notify: (project) => Effect.map(readBoth(configDir, project), ({ own, user }) => own.notify ?? user.notify ?? []),
      triggers: Effect.map(readSettings(configDir, configDir), ({ triggers }) => ({ ...NO_TRIGGERS, ...triggers })),
      chat: Effect.map(readSettings(configDir, configDir), ({ chat }) => chat ?? {}),
      variables: readVariables(join(configDir, "env"), variables)
    }))
  )
