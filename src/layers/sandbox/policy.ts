/** What a check may see, as paths. Every sandbox enforces the same policy in its own way. */
import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs"
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path"
import { expandHome } from "../../domain/workspace/paths.ts"
import type { Environment } from "../../services/system/Environment.ts"
import type { Check } from "../../services/workspace/Sandbox.ts"

export interface Policy {
  /** Directories that appear empty. */
  readonly hidden: ReadonlyArray<string>
  /** Paths inside those that are shown again, read-only. */
  readonly readable: ReadonlyArray<string>
  readonly writable: ReadonlyArray<string>
  /** Files that appear empty, wherever they are. */
  readonly masked: ReadonlyArray<string>
  readonly ports: ReadonlyArray<number>
}

export const PRIVATE_PLACES = [
  "/home",
  "/root",
  "/Users",
  "/mnt",
  "/media",
  "/Volumes",
  "/run",
  "/tmp",
  "/var/tmp",
  "/etc/ssh",
  "/etc/ssl/private"
]

/** Toolchains and package caches under HOME. Their neighbours, such as `.cargo/credentials.toml`, stay hidden. */
const HOME_TOOLS = [
  ...[".pyenv", ".rustup", ".nvm", ".volta", ".asdf", ".fnm", ".sdkman", ".rbenv", ".bun/bin", ".deno/bin"],
  ...[".cargo/bin", ".cargo/registry", ".cargo/git", "go/pkg/mod", ".m2/repository", ".yarn/berry/cache"],
  ...["mise", "fnm", "uv/python", "uv/tools", "pipx/venvs"].map((name) => `.local/share/${name}`),
  ...[".local/share/pnpm", "Library/pnpm", ".local/pipx/venvs", ".cache/node/corepack", ".cache/ms-playwright"],
  ...[".tool-versions", ".python-version", ".config/mise/config.toml"]
]

const TOOL_VARIABLES = [
  "RUSTUP_HOME",
  "PYENV_ROOT",
  "NVM_DIR",
  "VOLTA_HOME",
  "PNPM_HOME",
  "COREPACK_HOME",
  "JAVA_HOME",
  "GOROOT",
  "GOMODCACHE",
  "ASDF_DATA_DIR",
  "MISE_DATA_DIR"
]

export const isWithin = (path: string, directory: string): boolean => join(path, "/").startsWith(join(directory, "/"))

/** Each path that exists, as written and with its links followed. */
const existing = (paths: ReadonlyArray<string>): ReadonlyArray<string> => [
  ...new Set(
    paths.filter((path) => isAbsolute(path) && existsSync(path)).flatMap((path) => [resolve(path), realpathSync(path)])
  )
]

/** What the programs in a directory need beside them in order to run. */
export const installationOf = (directory: string): ReadonlyArray<string> => {
  const modules = /^.*?\/node_modules(?=\/|$)/.exec(directory)?.[0]
  if (modules) return [modules]
  if (basename(directory) !== "bin") return [directory]
  const prefix = dirname(directory)
  const isSelfContained = ["go.env", "conda-meta", "pyvenv.cfg", "Cellar"].some((marker) =>
    existsSync(join(prefix, marker))
  )
  return isSelfContained
    ? [prefix]
    : [directory, ...["lib", "lib64", "libexec", "include"].map((name) => join(prefix, name))]
}

/** The programs that a directory on PATH only links to. */
const linkedFrom = (directory: string): ReadonlyArray<string> =>
  readdirSync(directory, { withFileTypes: true })
    .filter((entry) => entry.isSymbolicLink() && existsSync(join(directory, entry.name)))
    .map((entry) => realpathSync(join(directory, entry.name)))
    .flatMap((target) => (/\/bin\/[^/]+$|\/node_modules\//.test(target) ? installationOf(dirname(target)) : [target]))

/** A worktree needs the repository's objects and refs. Its configuration, which can hold tokens, stays hidden. */
const gitParts = (gitDir: string, cwd: string): ReadonlyArray<string> => {
  const own = existsSync(join(cwd, ".git")) ? readFileSync(join(cwd, ".git"), "utf8").replace(/^gitdir: |\n$/g, "") : ""
  const shared = ["objects", "refs", "packed-refs", "HEAD", "shallow", "info"].map((name) => join(gitDir, name))
  return isWithin(resolve(cwd, own), join(gitDir, "worktrees")) ? [...shared, resolve(cwd, own)] : shared
}

/** The programs on `path` with their libraries, and the usual toolchains and package caches. Some may not exist. */
export const toolchains = (path: string, { userHome, variables }: Environment["Service"]): ReadonlyArray<string> => {
  const onPath = existing(path.split(delimiter)).filter((directory) => existsSync(join(directory, "/")))
  return [
    ...HOME_TOOLS.map((name) => join(userHome, name)),
    ...TOOL_VARIABLES.flatMap((name) => variables[name] ?? []),
    ...["bin", "registry", "git"].map((name) => join(variables.CARGO_HOME ?? "", name)),
    join(variables.GOPATH ?? "", "pkg/mod"),
    ...onPath.flatMap(installationOf),
    ...onPath.filter((directory) => !/^(\/usr)?\/s?bin$/.test(directory)).flatMap(linkedFrom)
  ]
}

export const policyFor = ({ cache, cwd, repo, settings }: Check, environment: Environment["Service"]): Policy => {
  const { configDir, home, userHome } = environment
  const secret = existing([userHome, home, configDir, repo.path, repo.git_dir])
  const hidden = [...new Set([...existing(PRIVATE_PLACES), ...secret].map((path) => realpathSync(path)))].filter(
    (path) => path !== "/"
  )
  const granted = (paths: ReadonlyArray<string>): ReadonlyArray<string> =>
    existing(paths.map((path) => resolve(repo.path, expandHome(path, userHome))))

  const tools = existing([
    ...toolchains(settings.path, environment),
    // The relay for `gate.ports` runs on Rick's own Node, which is visible then but never on PATH.
    ...(settings.gate.ports.length > 0 ? installationOf(dirname(process.execPath)) : [])
  ])
  const revealsNothing = (path: string): boolean => ![...secret, ...hidden].some((place) => isWithin(place, path))
  const isHidden = (path: string): boolean => hidden.some((place) => isWithin(path, place))

  const readable = [
    ...tools.filter((path) => isHidden(path) && revealsNothing(path)),
    ...existing(gitParts(repo.git_dir, cwd)),
    ...granted(settings.gate.read)
  ]
  const writable = [cwd, ...existing(cache ? [cache] : []), ...granted(settings.gate.write)]
  // A link that is in sight already leads to its target, which is listed too, and older bubblewraps cannot mount on one.
  const isNeeded = (path: string): boolean =>
    realpathSync(path) === path ||
    (isHidden(path) && ![...readable, ...writable].some((other) => other !== path && isWithin(path, other)))

  return {
    hidden,
    readable: readable.filter(isNeeded),
    writable: writable.filter(isNeeded),
    masked: existing(["/etc/shadow", "/etc/gshadow"]),
    ports: settings.gate.ports
  }
}
