/** What a confined agent or setup sees of the file system. */
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
  writeFileSync
} from "node:fs"
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path"
import { MEMORY_DIRECTORY } from "../../domain/capture/turn.ts"
import { matching } from "../../domain/settings/variables.ts"
import type { Environment } from "../../services/system/Environment.ts"
import type { Program } from "../../services/system/Processes.ts"
import type { Reach } from "../../services/workspace/Confinement.ts"
import { installationOf, isWithin, PRIVATE_PLACES, toolchains } from "../sandbox/policy.ts"
import { lineage, linksOnTheWayTo, type Rule, rules } from "./mounts.ts"
import { credentials, packageCaches, sessionsIn, toolSettings, withoutCredentials } from "./places.ts"

export interface Surroundings {
  readonly environment: Environment["Service"]
  /** Further files to hide. */
  readonly secrets: ReadonlyArray<string>
  /** A private directory for the files that stand in for others. */
  readonly scratch: string
  readonly state: ReadonlyArray<Rule>
}

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile()
/** It exists, and is no link that could bring something else into sight. */
const isOwn = (path: string): boolean => existsSync(path) && !lstatSync(path).isSymbolicLink()
const textOf = (path: string): string => (isFile(path) ? readFileSync(path, "utf8") : "")

/** The directory that holds a checkout's objects, refs, config and hooks. */
const repositoryOf = (checkout: string): string => {
  const own = resolve(checkout, /^gitdir: (.+)/.exec(textOf(join(checkout, ".git")))?.[1] ?? ".git")
  return existsSync(own) ? resolve(own, textOf(join(own, "commondir")).trim()) : checkout
}

/** A program, or a file among its arguments, with what lies beside it, short of HOME's dot files and Rick's settings. */
const withNeighbours = (file: string, { configDir, home, userHome }: Environment["Service"]): ReadonlyArray<string> =>
  [file, realpathSync(file)].flatMap((path) => {
    const directory = statSync(path).isDirectory() ? path : dirname(path)
    const beside =
      directory === userHome || (directory === configDir && directory !== home)
        ? readdirSync(directory).flatMap((name) => (/^(\.|env\b|config\.yaml)/.test(name) ? [] : join(directory, name)))
        : installationOf(directory)
    const packages = lineage(directory).flatMap((each) => [join(each, "node_modules"), join(each, "package.json")])
    return [path, ...beside, ...packages.filter(isOwn)]
  })

/** Whatever cannot be made is left out, and its package manager does without it. */
const madeIfPossible = (directory: string): boolean => {
  try {
    mkdirSync(directory, { recursive: true })
    return true
  } catch {
    return false
  }
}

/**
 * Rick takes bubblewrap and git from PATH, as the user takes everything else, so no program may be added there. A missing
 * directory is made first, since only one that exists can be read-only.
 */
const pathWithin = (directory: string, path: ReadonlyArray<string>): ReadonlyArray<string> => {
  const isInside = (each: string): boolean => [directory, realpathSync(directory)].some((top) => isWithin(each, top))
  return path.filter((entry) => {
    const above = lineage(entry).find(existsSync) ?? "/"
    const isHere = isInside(realpathSync(above))
    const hasLink = linksOnTheWayTo(above).some((link) => link !== directory && isInside(link))
    if (hasLink || (isHere && !madeIfPossible(entry)))
      throw new Error(`${entry} is on PATH, and a link or file on the way to it could be replaced from ${directory}`)
    return isHere
  })
}

export const viewFor = (
  { args, command, cwd, env }: Program,
  { copies = [], project, read = [], role, settings, write = [] }: Reach,
  { environment, scratch, secrets, state }: Surroundings
): ReadonlyArray<Rule> => {
  const { configDir, home, packageDir, userHome, variables } = environment
  const granted = (paths: ReadonlyArray<string> = []): ReadonlyArray<string> =>
    paths.flatMap((path) => {
      const [start = "", name] = /^(?:~|\$\{?(\w+)\}?)(?=\/|$)/.exec(path) ?? []
      const value = name === undefined ? start && userHome : variables[name] || undefined
      return value === undefined ? [] : resolve(project ?? cwd, value + path.slice(start.length))
    })
  const grants = {
    read: granted([...(settings.confine?.read ?? []), ...((role === "setup" && settings.confine?.setup) || [])]),
    write: granted(settings.confine?.write)
  }
  const isGranted = (path: string): boolean =>
    [...grants.read, ...grants.write].some((each) => existsSync(each) && realpathSync(each) === realpathSync(path))
  const ungranted = (paths: ReadonlyArray<string>): ReadonlyArray<string> =>
    paths.filter((path) => isAbsolute(path) && existsSync(path) && !isGranted(path))

  let standIns = 0
  const standIn = (path: string, access: Rule["access"], text: string): Rule => {
    const source = join(scratch, `file-${standIns++}`)
    writeFileSync(source, text, { mode: 0o600 })
    return { path, access, source }
  }

  const isWorkspace = isWithin(cwd, home) && cwd !== home
  const repository = project === undefined ? undefined : repositoryOf(project)
  const main = repository !== undefined && basename(repository) === ".git" ? dirname(repository) : repository
  const checkouts = [project, main].flatMap((each) => each ?? [])
  const temporary = [...new Set(["/tmp", "/var/tmp", env.TMPDIR ?? ""])].filter(
    (path) => isAbsolute(path) && existsSync(path)
  )
  const named = [command, ...args.map((arg) => arg.replace(/^--?[\w-]+=/, ""))].filter(
    (path) => isAbsolute(path) && existsSync(path)
  )
  const programs = named.flatMap((path) => withNeighbours(path, environment))
  const directories = read.filter((path) => existsSync(path) && !isFile(path))
  const isInSight = (checkout: string): boolean =>
    programs.includes(checkout) || (isWithin(realpathSync(cwd), checkout) && !(isWorkspace && isWithin(home, checkout)))
  const gitFiles = (...names: ReadonlyArray<string>): ReadonlyArray<string> =>
    repository === undefined ? [] : names.map((name) => join(repository, name))
  const submodules = gitFiles("modules")
    .filter(existsSync)
    .flatMap((directory) => readdirSync(directory).map((name) => join(directory, name, "config")))

  const onPath = [settings.path, variables.PATH ?? ""].flatMap((each) => each.split(delimiter)).filter(isAbsolute)
  const isTemporary = (path: string): boolean => temporary.some((each) => isWithin(dirname(path), each))

  const keys = ungranted([...credentials(userHome, variables), join(home, "token"), join(configDir, "env"), ...secrets])
  // An earlier agent may have left a link among these, where it could write.
  const realKeys = keys.map((key) => realpathSync(key))
  const isNoKey = (path: string): boolean => {
    const real = existsSync(path) && realpathSync.native(path)
    return real !== false && !realKeys.some((key) => isWithin(real, key))
  }

  return [
    ...rules(
      "shown",
      [
        ...toolchains(settings.path, environment),
        ...programs,
        ...read,
        ...directories.flatMap((directory) => readdirSync(directory).map((name) => join(directory, name))),
        ...gitFiles("objects/info/alternates").flatMap((file) => textOf(file).split("\n")),
        ...Object.values(matching(env, /CERT|CA_BUNDLE|CAINFO|cafile/i)),
        ...["/etc/resolv.conf", process.execPath]
      ].filter(isNoKey)
    ),
    ...rules("read", onPath.filter(isTemporary).filter(isNoKey)),
    ...rules("throwaway", [...PRIVATE_PLACES, userHome, ...directories]),
    ...rules(
      "write",
      temporary.filter((path) => resolve(path) !== userHome)
    ),
    ...checkouts
      .filter((checkout) => checkout !== userHome)
      .flatMap((checkout) => rules(isInSight(checkout) ? "read" : "hidden", [checkout])),
    // These run outside afterwards, so they are read-only even in a temporary directory.
    ...rules("read", [command, join(packageDir, "dist"), repository]),
    ...rules("throwaway", gitFiles("lfs/tmp")),
    ...rules("write", role === "read" ? [] : packageCaches(userHome, env, settings.path).filter(madeIfPossible)),
    ...state,
    ...rules("read", grants.read),
    ...rules(role === "read" ? "read" : "write", [cwd]),
    ...rules("read", role === "read" ? [] : pathWithin(cwd, onPath)),
    // Git and Rick obey these, outside. A workspace's `.rick` is only a part of the change.
    ...rules("read", (isWorkspace ? [".git"] : [".git", ".rick"]).map((name) => join(cwd, name)).filter(isOwn)),
    ...rules("write", [...write, ...grants.write]),
    ...ungranted([...toolSettings(userHome, env), ...gitFiles("config"), ...submodules])
      .filter(isFile)
      .map((path) => standIn(path, "read", withoutCredentials(textOf(path)))),
    ...copies.filter(isFile).map((path) => standIn(path, "write", textOf(path))),
    ...rules(
      "hidden",
      ungranted([
        ...[home, configDir, ...keys],
        ...[cwd, ...checkouts].map((directory) => join(directory, MEMORY_DIRECTORY)),
        ...temporary.flatMap(sessionsIn)
      ])
    )
  ]
}
