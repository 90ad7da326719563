/** Where credentials, package caches and package managers' settings are kept. */
import { existsSync, readdirSync } from "node:fs"
import { delimiter, join } from "node:path"
import { type Variables, xdg } from "../../domain/settings/variables.ts"

const HOME_CREDENTIALS = [
  ...[".ssh", ".gnupg", ".password-store", ".netrc", ".git-credentials", ".pypirc", ".vault-token", ".env"],
  ...[".aws", ".azure", ".oci", ".kube", ".docker", ".terraform.d", ".cargo/credentials", ".cargo/credentials.toml"]
]
const CONFIG_CREDENTIALS = ["gcloud", "doctl", "rclone", "gh", "hub", "glab-cli", "git/credentials"]
const CREDENTIAL_VARIABLES = [
  ...["SSH_AUTH_SOCK", "GNUPGHOME", "GH_CONFIG_DIR", "DOCKER_CONFIG", "KUBECONFIG", "XDG_RUNTIME_DIR"],
  ...["AWS_SHARED_CREDENTIALS_FILE", "AZURE_CONFIG_DIR", "CLOUDSDK_CONFIG", "GOOGLE_APPLICATION_CREDENTIALS"]
]

/** These stay hidden even where the directory around them is in sight. */
export const credentials = (home: string, variables: Variables): ReadonlyArray<string> => [
  ...HOME_CREDENTIALS.map((name) => join(home, name)),
  ...CONFIG_CREDENTIALS.map((name) => join(xdg(variables, "CONFIG"), name)),
  join(xdg(variables, "DATA"), "keyrings"),
  join(variables.CARGO_HOME ?? "", "credentials.toml"),
  ...CREDENTIAL_VARIABLES.flatMap((name) => variables[name]?.split(delimiter) ?? []),
  ...["/etc/shadow", "/etc/gshadow"]
]

const SESSION = /^(ssh-|tmux-|vscode-|nvim\.|emacs\d|krb5cc_|\.X11-unix$|\.ICE-unix$)/

/** What in a temporary directory would run commands as the user, or log in as them. */
export const sessionsIn = (directory: string): ReadonlyArray<string> =>
  readdirSync(directory, { withFileTypes: true })
    .filter((entry) => !entry.isSymbolicLink() && (entry.isSocket() || SESSION.test(entry.name)))
    .map(({ name }) => join(directory, name))

/** The caches of the package managers on `path`. What they install programs into is not among them. */
export const packageCaches = (home: string, variables: Variables, path: string): ReadonlyArray<string> => {
  const cache = (...names: ReadonlyArray<string>): ReadonlyArray<string> =>
    names.map((name) => join(xdg(variables, "CACHE"), name))
  const npm = variables.npm_config_cache || variables.NPM_CONFIG_CACHE || join(home, ".npm")
  const go = variables.GOPATH?.split(delimiter)[0] || join(home, "go")
  const caches = {
    npm: [join(npm, "_cacache")],
    corepack: [variables.COREPACK_HOME || join(xdg(variables, "CACHE"), "node/corepack")],
    pnpm: [join(variables.PNPM_HOME || join(xdg(variables, "DATA"), "pnpm"), "store"), ...cache("pnpm")],
    yarn: [join(home, ".yarn/berry/cache"), ...cache("yarn")],
    bun: [join(home, ".bun/install/cache")],
    python3: cache("pip"),
    uv: [join(xdg(variables, "DATA"), "uv/python"), ...cache("uv")],
    poetry: cache("pypoetry"),
    go: [variables.GOMODCACHE || join(go, "pkg/mod"), join(go, "pkg/sumdb"), ...cache("go-build")],
    cargo: ["registry", "git"].map((name) => join(variables.CARGO_HOME || join(home, ".cargo"), name)),
    mvn: [join(home, ".m2/repository")]
  }
  const directories = path.split(delimiter)
  return [
    ...Object.entries(caches).flatMap(([program, own]) =>
      directories.some((directory) => existsSync(join(directory, program))) ? own : []
    ),
    ...[variables.PIP_CACHE_DIR, variables.UV_CACHE_DIR, variables.YARN_CACHE_FOLDER].flatMap((each) => each || [])
  ]
}

/** Files that name mirrors and proxies, and may hold credentials too. */
export const toolSettings = (home: string, variables: Variables): ReadonlyArray<string> => [
  ...[".gitconfig", ".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".pip/pip.conf"].map((name) =>
    join(home, name)
  ),
  ...["git/config", "git/ignore", "pnpm/rc", "pnpm/config.yaml", "pip/pip.conf", "uv/uv.toml", "go/env"].map((name) =>
    join(xdg(variables, "CONFIG"), name)
  ),
  join(variables.CARGO_HOME || join(home, ".cargo"), "config.toml"),
  ...["npm_config_userconfig", "NPM_CONFIG_USERCONFIG", "PIP_CONFIG_FILE"].flatMap((name) => variables[name] ?? [])
]

const SECRET_SETTING = /^[^=\s]*(_auth|authIdent|token|password|secret|extraheader)["']?\s*[=:"]/i

export const withoutCredentials = (text: string): string =>
  text
    .split("\n")
    .filter((line) => !SECRET_SETTING.test(line.trim()))
    .join("\n")
    .replace(/(https?:\/\/)[^\s/"']+@/gi, "$1")
    .replace(/\b(token|password)\s*=\s*(\\?"[^"\n]*"|[^\s;"']+)/gi, '$1=""')
