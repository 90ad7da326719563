/** The file that has systemd or launchd start the server at login, and the commands that manage it. */
import { Record } from "effect"
import { BASIC, matching, type Variables, xdg } from "./settings/variables.ts"

export type ServiceAction =
  /** `flags` are for `rick serve`. */
  { readonly type: "install" | "print"; readonly flags: ReadonlyArray<string> } | { readonly type: "uninstall" }

export interface ServiceOutcome {
  readonly file: string
  readonly installed: boolean
  /** For a person. With `print`, the file's contents. */
  readonly text: string
}

export interface Service {
  /** Node, Rick's script, and its arguments. */
  readonly command: ReadonlyArray<string>
  /** `RICK_HOME`. */
  readonly home: string
  readonly variables: Variables
}

type Arguments = ReadonlyArray<string>

export interface Manager {
  readonly program: string
  readonly file: string
  render(service: Service): string
  /** The words of the command that `render` wrote. */
  commandIn(text: string): ReadonlyArray<string>
  /** Whether `render` wrote this for that `RICK_HOME`. */
  serves(text: string, home: string): boolean
  /** Succeeds where this user has a manager to talk to. */
  readonly probe: Arguments
  readonly whenAbsent: string
  /** Stops the service and keeps it from starting. It may fail if the service is not loaded. */
  readonly unload: Arguments
  /** Run after the file has appeared or gone. */
  readonly reload: ReadonlyArray<Arguments>
  readonly load: ReadonlyArray<Arguments>
  /** Starts a service that is loaded, also while its last process is ending. */
  readonly restart: Arguments
  readonly logs: string
}

/** Places and switches. Anything else in a shell may be a secret, and both managers show a service's variables to others. */
const PLACES =
  /^(XDG_(CONFIG|CACHE|DATA|STATE)_HOME|RICK_(\w+_BIN|REPOS_PATH|LOG_LEVEL)|CLAUDE_CONFIG_DIR|(CODEX|GEMINI_CLI)_HOME|GH_CONFIG_DIR|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS)$/

const PROXY = /^(https?|all|no)_proxy$/i

/** The proxy settings that hold a user name or password. */
export const privateProxies = (shell: Variables): ReadonlyArray<string> =>
  Object.keys(matching(shell, PROXY)).filter((name) => shell[name]?.includes("@"))

export const serviceVariables = (shell: Variables, home: string): Variables => ({
  ...Record.filter(matching(shell, BASIC, PLACES, PROXY), (_, name) => !privateProxies(shell).includes(name)),
  PATH: [...new Set((shell.PATH ?? "").split(":").filter((entry) => entry.startsWith("/")))].join(":"),
  RICK_HOME: home
})

/** What an on-demand server would have had from this shell. */
export const leftOut = (shell: Variables): ReadonlyArray<string> =>
  Object.keys(
    matching(
      shell,
      /^((JIRA|CONFLUENCE)_(URL|EMAIL|TOKEN)|(GITHUB|GH|CLAUDE_CODE_OAUTH)_TOKEN|GITHUB_API_URL|(OPENAI|GOOGLE|GEMINI|MISTRAL|ANTHROPIC|VOYAGE|CODEX)_API_KEY)$/
    )
  ).toSorted()

const UNIT = "rick.service"

/** `%` starts a specifier anywhere in a unit. */
const unitString = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`

const systemd = (variables: Variables): Manager => {
  const file = `${xdg(variables, "CONFIG")}/systemd/user/${UNIT}`
  return {
    program: "systemctl",
    file,
    // systemd refuses some characters in the program's own path, and none in an argument of `env`.
    render: ({ command, home, variables: own }) => `[Unit]
Description=Rick's server

[Service]
ExecStart=/usr/bin/env ${command.map((word) => unitString(word).replaceAll("$", () => "$$")).join(" ")}
WorkingDirectory=${home.replaceAll("%", "%%")}/
${Object.entries(own)
  .map(([name, value]) => `Environment=${unitString(`${name}=${value}`)}`)
  .join("\n")}
# \`rick stop\` ends the server with 0, and it stays stopped. 75 means that another server is already running.
Restart=on-failure
RestartSec=5
SuccessExitStatus=75
# The server ends its own agents, after it has recorded their steps as interrupted.
KillMode=mixed

[Install]
WantedBy=default.target
`,
    commandIn: (text) =>
      (/^ExecStart=.*/m.exec(text)?.[0].match(/"(?:\\.|[^"\\])*"/g) ?? []).map((word) =>
        word.slice(1, -1).replace(/\\.|%%|\$\$/g, (pair) => pair.slice(1))
      ),
    serves: (text, home) => text.includes(unitString(`RICK_HOME=${home}`)),
    probe: ["--user", "show-environment"],
    whenAbsent:
      "There is no systemd for this user here, as is usual in containers, under `su` and in WSL without systemd",
    unload: ["--user", "disable", "--now", UNIT],
    reload: [["--user", "daemon-reload"]],
    load: [
      ["--user", "enable", file],
      ["--user", "restart", UNIT]
    ],
    restart: ["--user", "restart", UNIT],
    logs: "`journalctl --user -u rick`"
  }
}

const LABEL = "rick.server"

const plistString = (text: string): string =>
  `<string>${text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)}</string>`

const launchd = (userHome: string, home: string, domain: string): Manager => {
  const file = `${userHome}/Library/LaunchAgents/${LABEL}.plist`
  const log = `${home}/logs/server.log`
  return {
    program: "launchctl",
    file,
    render: ({ command, variables }) => `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>${LABEL}</string>
  <key>ProgramArguments</key>
  <array>
${command.map((word) => `    ${plistString(word)}`).join("\n")}
  </array>
  <key>WorkingDirectory</key>${plistString(home)}
  <key>EnvironmentVariables</key>
  <dict>
${Object.entries(variables)
  .map(([name, value]) => `    <key>${name}</key>${plistString(value)}`)
  .join("\n")}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>30</integer>
  <key>StandardOutPath</key>${plistString(log)}
  <key>StandardErrorPath</key>${plistString(log)}
</dict>
</plist>
`,
    commandIn: (text) =>
      (/<array>[^]*?<\/array>/.exec(text)?.[0].match(/(?<=<string>)[^<]*/g) ?? []).map((word) =>
        word.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(Number(code)))
      ),
    serves: (text, wanted) => text.includes(`<key>RICK_HOME</key>${plistString(wanted)}`),
    probe: ["print", domain],
    whenAbsent: "launchd has no login session for this user, as is usual over SSH",
    unload: ["bootout", `${domain}/${LABEL}`],
    reload: [],
    load: [
      ["enable", `${domain}/${LABEL}`],
      ["bootstrap", domain, file]
    ],
    restart: ["kickstart", "-k", `${domain}/${LABEL}`],
    logs: log
  }
}

export const managerFor = (
  { platform, uid }: { readonly platform: string; readonly uid: number },
  { home, userHome, variables }: { readonly home: string; readonly userHome: string; readonly variables: Variables }
): Manager | undefined =>
  platform === "linux" ? systemd(variables) : platform === "darwin" ? launchd(userHome, home, `gui/${uid}`) : undefined
