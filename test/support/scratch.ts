// Directories and repositories that last for one test.
import { execFileSync } from "node:child_process"
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join, resolve } from "node:path"
import { onTestFinished } from "vitest"

export const packageDir = resolve(import.meta.dirname, "../..")

export const scratch = (parent = tmpdir()) => {
  const directory = realpathSync(mkdtempSync(join(parent, "rick-test-")))
  onTestFinished(() => rmSync(directory, { recursive: true, force: true, maxRetries: 5 }))
  return directory
}

/** A file that starts with `#!` is made executable. */
export const writeFiles = (directory, files) => {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true })
    writeFileSync(join(directory, name), text, { mode: String(text).startsWith("#!") ? 0o755 : 0o644 })
  }
  return directory
}

const gitEnv = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" }

export const git = (cwd, ...args) =>
  execFileSync("git", args, { cwd, env: gitEnv, encoding: "utf8", stdio: "pipe" }).trimEnd()

export const makeRepo = (directory, files = {}) => {
  mkdirSync(directory, { recursive: true })
  writeFiles(directory, files)
  git(directory, "init", "--initial-branch=trunk")
  git(directory, "config", "user.name", "Test")
  git(directory, "config", "user.email", "test@example.invalid")
  git(directory, "add", "--all")
  git(directory, "commit", "--allow-empty", "--message=Start")
  return directory
}

/** Everything about a checkout that a run must leave alone. */
export const fingerprint = (repo) => ({
  head: git(repo, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD"),
  index: git(repo, "ls-files", "--stage"),
  status: git(repo, "status", "--porcelain", "--ignored", "--untracked-files=all", "--", ":!.simple-rick"),
  changes: git(repo, "diff"),
  config: readFileSync(join(repo, ".git/config"), "utf8")
})

/** A zombie is dead, though it still has its id until something reaps it. */
export const isAlive = (pid) => {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" })
      .trim()
      .startsWith("Z")
  } catch (error) {
    if (error.status === 1) return false
    throw error
  }
}
