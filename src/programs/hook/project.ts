/** Finds the project that a directory belongs to by reading git's files, which is far quicker than starting git. */
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs"
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path"
import { MEMORY_DIRECTORY, RUNS_ONLY } from "../../domain/capture/turn.ts"

export interface Project {
  /** The root of the worktree that holds the directory. */
  readonly checkout: string
  /** Where the memory is: the main checkout, or a bare repository's own directory. */
  readonly root: string
  readonly branch?: string
  readonly commit?: string
}

const read = (path: string): string =>
  existsSync(path) && statSync(path).isFile() ? readFileSync(path, "utf8").trim() : ""

export const hasMemory = (root: string): boolean => existsSync(join(root, MEMORY_DIRECTORY))

/** It has a memory, and not only because a run made one. */
export const isSetUp = (root: string): boolean =>
  hasMemory(root) && !existsSync(join(root, MEMORY_DIRECTORY, RUNS_ONLY))

const nearest = (directory: string, isIt: (directory: string) => boolean): string | undefined =>
  isIt(directory) ? directory : dirname(directory) === directory ? undefined : nearest(dirname(directory), isIt)

/** In a linked worktree or a submodule, `.git` is a file that names the directory. */
const gitDirOf = (checkout: string): string =>
  resolve(checkout, /^gitdir: (.+)/.exec(read(join(checkout, ".git")))?.[1] ?? ".git")

const mainCheckoutOf = (common: string): string => {
  if (basename(common) === ".git" || gitDirOf(dirname(common)) === common) return dirname(common)
  // A submodule's repository names its checkout. A bare one has none.
  return resolve(common, /^\s*worktree = "?(.+?)"?$/m.exec(read(join(common, "config")))?.[1] ?? ".")
}

const packed = (common: string, ref: string): string => {
  const refs = `${read(join(common, "packed-refs"))}\n`
  const end = refs.indexOf(` ${ref}\n`)
  return end < 0 ? "" : refs.slice(refs.lastIndexOf("\n", end) + 1, end)
}

const headOf = (gitDir: string, common: string): Pick<Project, "branch" | "commit"> => {
  const head = read(join(gitDir, "HEAD"))
  const branch = /^ref: refs\/heads\/(.+)/.exec(head)?.[1]
  // A repository that keeps its refs in a reftable has this placeholder.
  if (branch === ".invalid") return {}
  const ref = `refs/heads/${branch}`
  const commit = branch === undefined ? head : read(join(common, ref)) || packed(common, ref)
  return { ...(branch !== undefined && { branch }), ...(/^[\da-f]{40,64}$/.test(commit) && { commit }) }
}

/** A submodule is a project of its own, unless it has no memory and the project around it has. */
export const locateProject = (cwd: string): Project | undefined => {
  const existing = nearest(resolve(cwd), existsSync)
  if (existing === undefined) return undefined
  const start = realpathSync.native(existing)
  const checkout = nearest(start, (directory) => existsSync(join(gitDirOf(directory), "HEAD")))
  if (checkout === undefined) {
    const root = nearest(start, hasMemory)
    return root === undefined ? undefined : { checkout: root, root }
  }
  const gitDir = gitDirOf(checkout)
  const common = resolve(gitDir, read(join(gitDir, "commondir")))
  const root = common === gitDir ? checkout : mainCheckoutOf(common)
  if (!hasMemory(root) && gitDir.includes(`${sep}modules${sep}`) && relative(checkout, gitDir).startsWith("..")) {
    const outer = locateProject(dirname(checkout))
    if (outer !== undefined && hasMemory(outer.root)) return outer
  }
  return { checkout, root, ...headOf(gitDir, common) }
}

/** `path` relative to `directory`, with forward slashes. Undefined when it is outside. */
export const within = (directory: string, path: string): string | undefined => {
  const inner = relative(directory, path)
  return inner.split(sep)[0] === ".." || isAbsolute(inner) ? undefined : inner.replaceAll(sep, "/") || "."
}
