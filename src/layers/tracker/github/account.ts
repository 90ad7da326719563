/** Which GitHub Rick talks to, and with which token. */
import { Cache, Effect, Exit } from "effect"
import { BASIC, HOST, matching, type Variables } from "../../../domain/settings/variables.ts"
import { unquoted } from "../../../domain/text.ts"
import { type Call, TrackerFailed } from "../../../domain/tracker/failure.ts"
import { Environment } from "../../../services/system/Environment.ts"
import { Processes } from "../../../services/system/Processes.ts"
import { Settings } from "../../../services/system/Settings.ts"
import type { Api } from "../http.ts"

export interface Server {
  /** The base of the REST API. */
  readonly url: string
  /** The host of its pages and git remotes. */
  readonly host: string
  /** The host whose `gh` login may be sent to `url`. */
  readonly login: string
}

export interface Account {
  readonly server: Call<Server>
  readonly api: Call<Api>
}

const API_VERSION = "2022-11-28"
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/
/** github.com and Enterprise Cloud's own domains, whose API is on a subdomain. */
const HOSTED = /^(?:api\.|www\.)?(github\.com|[^.]+\.ghe\.com)$/
/** How `gh` finds its logins, which may be in the desktop's keyring. */
const GH = /^(PATH|GH_CONFIG_DIR|(GH|GITHUB)_ENTERPRISE_TOKEN|DBUS_SESSION_BUS_ADDRESS)$/

const refuse = (message: string): Call<never> => Effect.fail(new TrackerFailed({ kind: "auth", message }))

const read = (variables: Variables, name: string): string | undefined => unquoted(variables[name])

/** Any address on a server stands for its API. */
export const serverIn = (variables: Variables): Call<Server> => {
  const pasted = read(variables, "GITHUB_API_URL") ?? "github.com"
  const url = URL.parse(pasted.includes("://") ? pasted : `https://${pasted}`)
  if (url === null || !/^https?:$/.test(url.protocol))
    return refuse("GITHUB_API_URL is not a URL. Set it to your GitHub Enterprise server, or unset it for github.com.")
  const hosted = HOSTED.exec(url.hostname)?.[1]
  if (hosted !== undefined) return Effect.succeed({ url: `https://api.${hosted}`, host: hosted, login: hosted })
  return Effect.succeed(
    // A loopback address is a proxy for github.com, which is not reason enough to hand it the user's login there.
    LOOPBACK.test(url.hostname)
      ? { url: url.origin + url.pathname.replace(/\/+$/, ""), host: "github.com", login: url.host }
      : { url: `${url.origin}/api/v3`, host: url.host, login: url.host }
  )
}

export const makeAccount: Effect.Effect<Account, never, Settings | Processes | Environment> = Effect.gen(function* () {
  const settings = yield* Settings
  const processes = yield* Processes
  const { userHome } = yield* Environment
  const variables = Effect.catch(settings.variables, ({ message }) => refuse(message))

  const askGh = Effect.fnUntraced(function* (host: string): Effect.fn.Return<string, TrackerFailed> {
    const env = matching(yield* variables, BASIC, HOST, GH)
    const token = yield* processes
      .run({ command: "gh", args: ["auth", "token", "--hostname", host], cwd: userHome, env })
      .pipe(
        Effect.map(({ code, stdout }) => (code === 0 ? stdout.trim() : "")),
        // A locked keyring makes `gh` wait for a person.
        Effect.timeout("10 seconds"),
        Effect.orElseSucceed(() => "")
      )
    if (token !== "") return token
    return yield* refuse(
      `GITHUB_TOKEN is not set. Export it or add it to Rick's \`env\` file, or run \`gh auth login --hostname ${host}\`.`
    )
  })
  const logins = yield* Cache.makeWith(askGh, {
    capacity: 4,
    timeToLive: (exit) => (Exit.isSuccess(exit) ? "1 minute" : 0)
  })

  const api = Effect.gen(function* () {
    const now = yield* variables
    const { login, url } = yield* serverIn(now)
    const name = ["GITHUB_TOKEN", "GH_TOKEN"].find((each) => read(now, each) !== undefined)
    const token = (name && read(now, name)) ?? (yield* Cache.get(logins, login))
    const source = name ?? "GITHUB_TOKEN (or the `gh` login in its place)"
    if (/[^!-~]/.test(token)) return yield* refuse(`${source} holds a space or an odd character. Copy the token again.`)
    return {
      title: "GitHub",
      url,
      headers: {
        authorization: `Bearer ${token}`,
        accept: "application/vnd.github+json",
        "x-github-api-version": API_VERSION
      },
      secrets: [token],
      settings: { url: "GITHUB_API_URL", token: source }
    }
  })

  return { server: Effect.flatMap(variables, serverIn), api }
})
