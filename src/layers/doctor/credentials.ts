/** Whether credentials are complete and private. None is shown, and none is sent anywhere. */
import { Effect } from "effect"
import { statSync } from "node:fs"
import { join } from "node:path"
import { causeAndFix, type Diagnosis, failed, ok, unused } from "../../domain/diagnosis.ts"
import { keyIn, missingKey, type ProviderChoice } from "../../domain/memory/provider.ts"
import type { TrackerFailed } from "../../domain/tracker/failure.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Settings } from "../../services/system/Settings.ts"
import { PROVIDERS } from "../models/providers.ts"
import { siteIn } from "../tracker/atlassian.ts"
import { makeAccount } from "../tracker/github/account.ts"

const tracker = (
  name: string,
  isUsed: boolean,
  access: Effect.Effect<{ readonly url: string }, TrackerFailed>
): Effect.Effect<Diagnosis> =>
  Effect.match(access, {
    onSuccess: ({ url }) => ok(name, `Credentials are set for ${url}`),
    onFailure: ({ message }) => (isUsed ? failed(name, ...causeAndFix(message)) : unused(name, "Not set up"))
  })

/** `publish` is the setting of that name. */
export const checkTrackers = Effect.fnUntraced(function* (publish: string | undefined) {
  const settings = yield* Settings
  const variables = yield* Effect.option(settings.variables)
  // The check of the settings reports a file that cannot be read.
  if (variables._tag === "None") return []
  const triggers = yield* Effect.orElseSucceed(settings.triggers, () => undefined)
  const isSet = (...names: ReadonlyArray<string>): boolean => names.some((name) => keyIn(variables.value, name))
  const usesJira = isSet("JIRA_URL", "JIRA_TOKEN") || Boolean(triggers?.jira.length)
  const usesGitHub =
    isSet("GITHUB_TOKEN", "GH_TOKEN", "GITHUB_API_URL") ||
    publish === "pr" ||
    Boolean(triggers?.github.length || triggers?.ci_fix)
  return yield* Effect.all([
    tracker("github", usesGitHub, (yield* makeAccount).api),
    tracker("jira", usesJira, siteIn(variables.value, "jira")),
    tracker("confluence", isSet("CONFLUENCE_URL", "CONFLUENCE_TOKEN"), siteIn(variables.value, "confluence"))
  ])
})

export const checkProvider = Effect.fnUntraced(function* ({ local_embeddings, name }: ProviderChoice) {
  const shell = (yield* Environment).variables
  const variables = yield* Effect.orElseSucceed((yield* Settings).variables, () => shell)
  const { chat, embeddings } = PROVIDERS[name]
  const keys = [chat?.server.key, local_embeddings ? undefined : embeddings?.server.key]
  const missing = keys.find((key) => key !== undefined && keyIn(variables, key) === undefined)
  return missing === undefined
    ? [ok("memory provider", name)]
    : [failed("memory provider", ...causeAndFix(missingKey(missing)))]
})

export const checkSecretFiles = Environment.useSync(({ configDir, home }) =>
  [["env", join(configDir, "env")] as const, ["token", join(home, "token")] as const].map(([name, file]) => {
    const mode = statSync(file, { throwIfNoEntry: false })?.mode
    if (mode === undefined) return unused(`${name} file`, `There is no ${file}`)
    return (mode & 0o077) === 0 || process.platform === "win32"
      ? ok(`${name} file`, `${file} is private`)
      : failed(
          `${name} file`,
          `${file} is open to other users (mode ${(mode & 0o777).toString(8)}).`,
          `Run \`chmod 600 '${file}'\`.`
        )
  })
)
