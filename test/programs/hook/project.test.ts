import { mkdirSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { locateProject } from "../../../src/programs/hook/project.ts"
import { git, makeRepo, scratch, writeFiles } from "../../support/scratch.ts"

const setUp = () => {
  const top = scratch()
  const repo = makeRepo(join(top, "repo"), { "src/a.js": "" })
  return { top, repo, commit: git(repo, "rev-parse", "HEAD") }
}

it("finds the checkout, branch and commit from a subdirectory, a link, or a directory that is gone", () => {
  const { commit, repo, top } = setUp()
  symlinkSync(join(repo, "src"), join(top, "link"))
  for (const cwd of [join(repo, "src"), join(top, "link"), join(repo, "gone/away")])
    expect(locateProject(cwd)).toEqual({ checkout: repo, root: repo, branch: "trunk", commit })
})

it("reads packed refs, a detached head and a branch with no commit", () => {
  const { commit, repo } = setUp()
  git(repo, "pack-refs", "--all")
  expect(locateProject(repo)).toMatchObject({ branch: "trunk", commit })
  git(repo, "checkout", "--detach")
  expect(locateProject(repo)).toEqual({ checkout: repo, root: repo, commit })
  git(repo, "checkout", "--orphan", "new")
  expect(locateProject(repo)).toEqual({ checkout: repo, root: repo, branch: "new" })
})

it("gives a worktree the main checkout's root", () => {
  const { commit, repo, top } = setUp()
  git(repo, "worktree", "add", "-b", "fix/a", "../side")
  expect(locateProject(join(top, "side/src"))).toEqual({
    checkout: join(top, "side"),
    root: repo,
    branch: "fix/a",
    commit
  })
})

it("gives the worktrees of a bare repository one root", () => {
  const { repo, top } = setUp()
  git(top, "clone", "--bare", repo, "bare.git")
  git(join(top, "bare.git"), "worktree", "add", "../one")
  expect(locateProject(join(top, "one")).root).toBe(join(top, "bare.git"))

  git(top, "clone", "--bare", repo, "hub/.bare")
  writeFiles(top, { "hub/.git": "gitdir: ./.bare\n" })
  git(join(top, "hub"), "worktree", "add", "two")
  expect(locateProject(join(top, "hub/two")).root).toBe(join(top, "hub"))
})

it("counts a submodule to the project around it only while that alone has a memory", () => {
  const { repo, top } = setUp()
  git(repo, "-c", "protocol.file.allow=always", "submodule", "add", makeRepo(join(top, "library")), "lib")
  const lib = join(repo, "lib")
  git(lib, "worktree", "add", join(top, "lib-side"))
  expect([lib, join(top, "lib-side")].map((cwd) => locateProject(cwd).root)).toEqual([lib, lib])
  mkdirSync(join(repo, ".simple-rick"))
  expect(locateProject(lib).root).toBe(repo)
  mkdirSync(join(lib, ".simple-rick"))
  expect(locateProject(lib).root).toBe(lib)
})

it("takes the nearest memory outside git", () => {
  const top = writeFiles(scratch(), { "notes/.simple-rick/x": "", "notes/deep/a": "" })
  expect(locateProject(join(top, "notes/deep"))).toEqual({ checkout: join(top, "notes"), root: join(top, "notes") })
  expect(locateProject(top)).toBeUndefined()
})
