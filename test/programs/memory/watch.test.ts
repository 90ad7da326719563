import { Effect, Fiber, Stream } from "effect"
import { readdirSync, readFileSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, it, onTestFinished, vi } from "vitest"
import { watch } from "../../../src/programs/memory/watch/watch.ts"
import { checkoutServices, commit } from "../../support/checkouts.ts"
import { git, makeRepo, scratch, writeFiles } from "../../support/scratch.ts"

/** Resolves once watching has begun, to a function that waits for the next batch of turns. */
const watching = async (root) => {
  const batches = []
  const fiber = watch(root).pipe(
    Stream.runForEach((turns) => Effect.sync(() => batches.push(turns))),
    Effect.provide(checkoutServices()),
    Effect.runFork
  )
  onTestFinished(() => Effect.runPromise(Fiber.interrupt(fiber)))
  const next = () =>
    Promise.race([
      vi.waitUntil(() => batches.shift(), { timeout: 20_000, interval: 10 }),
      Effect.runPromise(Fiber.join(fiber))
    ])
  expect(await next()).toEqual([])
  return next
}
const texts = (turns) => turns.map(({ text }) => text)

it("reports each burst as a diff against what the file last held, and leaves the repository alone", async () => {
  const repo = makeRepo(scratch(), { "a.ts": "one\ntwo\n", "same.ts": "same\n", "old.ts": "old\n" })
  const [head, index] = [git(repo, "rev-parse", "HEAD"), readFileSync(join(repo, ".git/index"))]
  const next = await watching(repo)

  for (const word of ["x", "y", "2"]) writeFiles(repo, { "a.ts": `one\n${word}\n`, "same.ts": "same\n" })
  const [first, ...others] = await next()
  expect(others).toEqual([])
  expect(first).toMatchObject({
    source: "watcher",
    session: "watcher",
    kind: "change",
    files: ["a.ts"],
    branch: "trunk",
    commit: head,
    text: "Changed a.ts\n@@ -1,2 +1,2 @@\n one\n-two\n+2"
  })
  expect(Math.abs(first.at - statSync(join(repo, "a.ts")).mtimeMs)).toBeLessThan(1)

  writeFiles(repo, { "a.tmp": "one\nthree\n" })
  renameSync(join(repo, "a.tmp"), join(repo, "a.ts"))
  rmSync(join(repo, "old.ts"))
  expect(texts(await next())).toEqual(["Changed a.ts\n@@ -1,2 +1,2 @@\n one\n-2\n+three", "Deleted old.ts"])
  expect(readFileSync(join(repo, ".git/index"))).toEqual(index)
})

it("skips ignored, secret, binary, huge and linked files", async () => {
  const repo = makeRepo(scratch(), { ".gitignore": "*.log\n", ".env": "A=1\n" })
  const next = await watching(repo)
  writeFiles(repo, {
    "a.log": "ignored",
    ".env": "A=2\n",
    "a.bin": "a\0b",
    "huge.txt": "x\n".repeat(30_000),
    "node_modules/a/index.js": "installed",
    ".simple-rick/spool/a.jsonl": "{}",
    "kept.txt": "kept\n"
  })
  symlinkSync(".env", join(repo, "link.txt"))
  expect(texts(await next())).toEqual(["Created kept.txt\n@@ -0,0 +1 @@\n+kept"])
})

it("follows files into new nested directories, in a plain directory too", async () => {
  const root = writeFiles(scratch(), { "a.txt": "a\n" })
  const next = await watching(root)
  renameSync(writeFiles(scratch(), { "b/c/d.txt": "one\n" }), join(root, "new"))
  expect(await next()).toMatchObject([{ files: ["new/b/c/d.txt"], branch: undefined, commit: undefined }])
  writeFiles(root, { "new/b/c/d.txt": "two\n" })
  expect(texts(await next())).toEqual(["Changed new/b/c/d.txt\n@@ -1 +1 @@\n-one\n+two"])
  writeFiles(root, { "a.txt": "b\n" })
  expect(texts(await next())).toEqual(["Changed a.txt\n@@ -1 +1 @@\n-a\n+b"])
})

it("reports a switch, a reset and a pull as one turn each", async () => {
  const origin = makeRepo(scratch(), { "a.ts": "a\n", "b.ts": "b\n" })
  commit(origin, "Change both", { "a.ts": "A\n", "b.ts": "B\n" })
  const repo = scratch()
  git(repo, "clone", origin, ".")
  const next = await watching(repo)

  git(repo, "switch", "--create", "same")
  expect(await next()).toMatchObject([{ kind: "branch", text: "Switched from trunk to same.", branch: "same" }])
  git(repo, "reset", "--hard", "HEAD~")
  expect(texts(await next())).toEqual([
    expect.stringMatching(/^Moved same from \w+ to \w+ by reset, which rewrote 2 files/)
  ])
  git(repo, "pull", "--ff-only", "origin", "trunk")
  expect(await next()).toMatchObject([
    { kind: "branch", files: ["a.ts", "b.ts"], text: expect.stringContaining("by pull") }
  ])

  git(repo, "switch", "--create", "older", "HEAD~")
  writeFiles(repo, { "a.ts": "mine\n" })
  expect(texts(await next())).toEqual([
    "Switched from same to older, which rewrote 1 file.",
    "Changed a.ts\n@@ -1 +1 @@\n-a\n+mine"
  ])
})

it("takes a commit for no change, and still sees an edit that was committed at once", async () => {
  const repo = makeRepo(scratch(), { "a.ts": "a\n", "b.ts": "b\n" })
  const linked = join(scratch(), "linked")
  git(repo, "worktree", "add", linked)
  writeFiles(linked, { "a.ts": "from before\n" })
  const next = await watching(linked)
  const head = commit(linked, "Change both", { "b.ts": "B\n" })
  expect(await next()).toMatchObject([{ text: "Changed b.ts\n@@ -1 +1 @@\n-b\n+B", commit: head, branch: "linked" }])
})

it("says nothing of a soft reset, which rewrites no file", async () => {
  const repo = makeRepo(scratch(), { "a.ts": "a\n" })
  commit(repo, "Change it", { "a.ts": "A\n" })
  const next = await watching(repo)
  git(repo, "reset", "--soft", "HEAD~")
  writeFiles(repo, { "b.ts": "b\n" })
  expect(await next()).toMatchObject([{ kind: "change", files: ["b.ts"] }])
})

it("names the files of a sweep in one turn", async () => {
  const root = scratch()
  git(root, "init")
  const next = await watching(root)
  writeFiles(root, Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`${n}.ts`, "x"])))
  expect(texts(await next())).toEqual([expect.stringMatching(/^60 files changed at once: 0\.ts, .* and 40 more$/)])
})

it.runIf(process.platform === "linux")("puts no watch on ignored directories, old or new", async () => {
  const repo = makeRepo(scratch(), {
    ".gitignore": "out/\n*.log\n",
    "logs/a.log": "",
    "web/a.ts": "",
    "web/node_modules/a/b": ""
  })
  git(repo, "rm", "-r", "--cached", "web/node_modules")
  const next = await watching(repo)
  writeFiles(repo, { "out/deep/a.js": "", "logs/README": "Logs go here.\n" })
  expect(await next()).toMatchObject([{ files: ["logs/README"] }])

  const watches = readdirSync("/proc/self/fdinfo")
    .map((fd) =>
      Effect.runSync(
        Effect.orElseSucceed(
          Effect.try(() => readFileSync(`/proc/self/fdinfo/${fd}`, "utf8")),
          () => ""
        )
      )
    )
    .join("")
  const isWatched = (path) => watches.includes(` ino:${statSync(join(repo, path)).ino.toString(16)} `)
  const directories = ["web", "logs", "out", "out/deep", "web/node_modules", "web/node_modules/a", ".git/objects"]
  expect(directories.filter(isWatched)).toEqual(["web", "logs"])
})

it("refuses a directory that is missing", async () => {
  await expect(watching(join(scratch(), "gone"))).rejects.toThrow(/not a readable directory/)
})
