/** `rick ui`: asks the server for a one-time link, and opens it. */
import { Console, Effect, FileSystem, Option } from "effect"
import { Command } from "effect/cli"
import { HttpClient, HttpClientRequest, HttpClientResponse } from "effect/http"
import { spawn } from "node:child_process"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { LINK_SECONDS, SignInCode, UI_PATHS } from "../../domain/api/ui.ts"
import { ServerUnavailable } from "../../domain/errors.ts"
import type { Variables } from "../../domain/settings/variables.ts"
import { Daemon } from "../../services/system/Daemon.ts"
import { Environment } from "../../services/system/Environment.ts"
import { callerIn, report, root, toggle } from "./root.ts"

type Launcher = readonly [command: string, ...args: Array<string>]

const LINUX_APPS = ["google-chrome", "chromium", "chromium-browser", "microsoft-edge", "brave-browser"]
const MAC_APPS = ["Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser"]

const ownWindow = (url: string): ReadonlyArray<Launcher> =>
  process.platform === "darwin"
    ? MAC_APPS.map((app) => ["open", "-na", app, "--args", `--app=${url}`])
    : LINUX_APPS.map((app) => [app, `--app=${url}`])

const usualBrowser = (page: string, { BROWSER }: Variables): ReadonlyArray<Launcher> =>
  [BROWSER ?? [], process.platform === "darwin" ? "open" : ["wslview", "xdg-open"]].flat().map((name) => [name, page])

/** The browser must outlive this command, so one that is still running after a moment counts as opened. */
const launch = ([command, ...args]: Launcher, env: Variables): Effect.Effect<boolean> =>
  Effect.callback<boolean>((resume) => {
    spawn(command, args, { detached: true, env, stdio: "ignore" })
      .on("error", () => resume(Effect.succeed(false)))
      .on("exit", (code) => resume(Effect.succeed(code === 0)))
      .unref()
  }).pipe(Effect.timeoutOrElse({ duration: "1 second", orElse: () => Effect.succeed(true) }))

const newLink = Effect.gen(function* () {
  const { token, url } = yield* (yield* Daemon).reach
  const { identity, path, project } = yield* callerIn()
  const { code } = yield* HttpClientRequest.post(`${url}${UI_PATHS.link}`).pipe(
    HttpClientRequest.bearerToken(token),
    HttpClientRequest.bodyJsonUnsafe({ identity, path, project }),
    HttpClient.execute,
    Effect.flatMap(HttpClientResponse.schemaBodyJson(SignInCode)),
    Effect.mapError(
      () => new ServerUnavailable({ message: "The server gave no link. Restart it with `rick stop`, and try again." })
    )
  )
  // A browser sends no fragment to a server, so the code reaches no log.
  return `${url}/#code=${code}`
})

/** Any user can read a browser's command line, so it names a private page that leads on to the link. */
const forwardingPage = Effect.fnUntraced(
  function* (link: string) {
    const fs = yield* FileSystem.FileSystem
    const { home, userHome } = yield* Environment
    // A browser that is a snap reads no hidden directory, but it does read its own.
    const snaps = ["firefox", "chromium"].map((name) => join(userHome, "snap", name, "common"))
    const directory = Option.getOrElse(yield* Effect.findFirst(snaps, (each) => fs.exists(each)), () => home)
    const page = join(directory, "rick-sign-in.html")
    const target = link.replace(/[&"<]/g, (character) => `&#${character.charCodeAt(0)};`)
    yield* fs.remove(page, { force: true })
    yield* fs.writeFileString(
      page,
      `<!doctype html><meta charset="utf-8"><title>Rick</title><meta http-equiv="refresh" content="0;url=${target}">\n`,
      { flag: "wx", mode: 0o600 }
    )
    return page
  },
  Effect.mapError(
    ({ message }) =>
      new ServerUnavailable({ message: `Cannot prepare the sign-in (${message}). Use \`rick ui --print\`.` })
  )
)

export const ui = Command.make(
  "ui",
  {
    app: toggle("app", "Open it in a window of its own (needs Chrome, Chromium, Edge or Brave)"),
    print: toggle("print", "Print the link without opening it")
  },
  Effect.fnUntraced(function* ({ app, print }) {
    const url = yield* newLink
    if (print || (yield* root).json) return yield* report({ url, expires_in: LINK_SECONDS }, () => url)
    const { variables } = yield* Environment
    const page = yield* forwardingPage(url)
    for (const launcher of [...(app ? ownWindow(pathToFileURL(page).href) : []), ...usualBrowser(page, variables)]) {
      if (yield* launch(launcher, variables))
        return yield* Console.log(`Opened Rick in your browser. If nothing appears, use this link:\n${url}`)
    }
    yield* Console.log(`No browser could be opened. This link works once, for ${LINK_SECONDS / 60} minutes:\n${url}`)
  })
).pipe(Command.withDescription("Open the web UI, signed in"))
