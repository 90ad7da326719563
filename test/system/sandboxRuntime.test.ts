// The macOS driver. On Linux its package confines with bubblewrap, which tests the settings but not Seatbelt.
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Layer } from "effect"
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { mergeSettings } from "../../src/domain/settings/settings.ts"
import * as LocalSandbox from "../../src/layers/sandbox/LocalSandbox.ts"
import { sandboxRuntime } from "../../src/layers/sandbox/sandboxRuntime.ts"
import * as FileSettings from "../../src/layers/system/FileSettings.ts"
import * as NodeProcesses from "../../src/layers/system/NodeProcesses.ts"
import { Environment } from "../../src/services/system/Environment.ts"
import { Sandbox } from "../../src/services/workspace/Sandbox.ts"
import { environmentIn } from "../support/engine.ts"
import { git, makeRepo, scratch, writeFiles } from "../support/scratch.ts"
import { program, SYSTEM_PATH } from "./support/programs.ts"

const check = async (command) => {
  for (const name of ["bwrap", "socat", "rg"]) program(name)
  const root = writeFiles(scratch(), { "home/.ssh/key": "made-up-secret\n", "home/.pyenv/version": "3.12\n" })
  const path = makeRepo(join(root, "repo"), { "file.txt": "committed\n" })
  const cwd = join(root, "state/checks")
  git(path, "worktree", "add", "--detach", cwd)
  const repo = { path, git_dir: join(path, ".git"), base: "", base_tree: "" }
  const settings = mergeSettings(SYSTEM_PATH, {}, {})
  const layer = LocalSandbox.layer(sandboxRuntime).pipe(
    Layer.provide([NodeProcesses.layer(root), FileSettings.layer()]),
    Layer.provide([NodeServices.layer, Layer.succeed(Environment, environmentIn(root))])
  )
  const lines = []
  const code = await Sandbox.use((sandbox) =>
    Effect.andThen(
      sandbox.probe(settings),
      sandbox.run({ command, cwd, repo, settings }, (line) => Effect.sync(() => lines.push(line)))
    )
  ).pipe(Effect.provide(layer), Effect.runPromise)
  return { code, output: lines.join("\n"), root, cwd }
}

it("runs a command with its quoting, git and a temporary directory, and returns its exit code", async () => {
  const { code, cwd, output } = await check(
    `echo 'a "b" $c!' > "$TMPDIR/note" && cp "$TMPDIR/note" note && git status --short note && git show HEAD:file.txt; exit 7`
  )

  expect({ code, output }).toEqual({ code: 7, output: "?? note\ncommitted" })
  expect(readFileSync(join(cwd, "note"), "utf8")).toBe('a "b" $c!\n')
})

it("hides a secret, and shows the toolchain beside it", async () => {
  const { code, output } = await check("cat ~/.pyenv/version ~/.ssh/key")

  expect(code).toBe(1)
  expect(output).toContain("3.12")
  expect(output).not.toContain("made-up-secret")
})

it("blocks a write outside the tree", async () => {
  const { root } = await check("touch inside ~/written ~/.pyenv/written ../written")

  const written = ["state/checks/inside", "home/written", "home/.pyenv/written", "state/written"]
  expect(written.filter((name) => existsSync(join(root, name)))).toEqual(["state/checks/inside"])
})
