// The bubblewrap gate with detected setup and checks, on toolchains that live under HOME.
import { execFileSync } from "node:child_process"
import { mkdirSync, symlinkSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect, it } from "vitest"
import { git, writeFiles } from "../support/scratch.ts"
import { expectPassed, gateUser } from "./support/gate.ts"
import { nodeOf, program, tool } from "./support/programs.ts"

const BLIND = "nothing private in sight"

/** A copy, since a link would leave the program outside HOME. */
const install = (user, source, path) => {
  const target = join(user.home, path)
  mkdirSync(dirname(target), { recursive: true })
  execFileSync("cp", ["-a", "--reflink=auto", source, target])
  return target
}

const shell = (user, cwd, command) => execFileSync("/bin/sh", ["-c", command], { cwd, env: user.env, stdio: "pipe" })

const NVM = ".nvm/versions/node/v22.19.0"

const installNode = (user) => {
  const node = install(user, nodeOf(22), `${NVM}/bin/node`)
  install(user, tool("npm/node_modules/npm"), `${NVM}/lib/node_modules/npm`)
  symlinkSync("../lib/node_modules/npm/bin/npm-cli.js", join(dirname(node), "npm"))
  user.addToPath(`${NVM}/bin`)
  return node
}

const installPnpm = (user) => {
  const pnpm = install(user, tool(`pnpm/node_modules/@pnpm/exe.linux-${process.arch}/pnpm`), ".local/share/pnpm/pnpm")
  user.env.PNPM_HOME = dirname(pnpm)
  user.addToPath(".local/share/pnpm")
  return pnpm
}

/** Leaves `vendor/two.tgz` in the repository, a dependency that needs no registry. */
const vendor = (user) => {
  writeFiles(user.root, {
    "package/package.json": '{"name": "two", "version": "1.0.0"}',
    "package/index.js": "module.exports = 2"
  })
  shell(user, user.root, "mkdir -p repo/vendor && tar -czf repo/vendor/two.tgz package")
}

it("passes a pnpm workspace", async () => {
  const user = gateUser()
  const node = installNode(user)
  const pnpm = installPnpm(user)
  vendor(user)
  writeFiles(user.repo, {
    "package.json": '{"private": true}',
    "pnpm-workspace.yaml": "packages: [packages/*]\nupdateNotifier: false\n",
    "packages/four/package.json": JSON.stringify({
      name: "four",
      version: "1.0.0",
      dependencies: { two: "file:../../vendor/two.tgz" }
    }),
    "packages/four/index.js": 'module.exports = require("two") * 2',
    "packages/app/package.json": JSON.stringify({
      name: "app",
      dependencies: { four: "workspace:*" },
      scripts: { test: "node test.js && command -v pnpm && ../../secrets.sh" }
    }),
    "packages/app/test.js": 'console.log(require("four"), "on", process.execPath)'
  })
  shell(user, user.repo, "pnpm install --lockfile-only --offline")
  user.commit({})

  const run = await user.run()

  expectPassed(run, `4 on ${node}`, pnpm, BLIND)
  expect(git(user.repo, "diff", "--name-only", "trunk", run.commit)).toBe("new.txt")
})

it("commits the lock file of an npm project to which the task adds a dependency", async () => {
  const user = gateUser()
  const node = installNode(user)
  vendor(user)
  const manifest = { name: "app", scripts: { test: "node test.js && ./secrets.sh" } }
  writeFiles(user.repo, { "package.json": JSON.stringify(manifest) })
  shell(user, user.repo, "npm install --package-lock-only")
  user.commit({ "test.js": "" })
  writeFiles(user.root, {
    "change/package.json": JSON.stringify({ ...manifest, dependencies: { two: "file:vendor/two.tgz" } }),
    "change/test.js": 'console.log(require("two"), "on", process.execPath)'
  })

  const run = await user.run({ edit: `cp ${user.root}/change/* .` })

  expectPassed(run, `2 on ${node}`, BLIND)
  expect(git(user.repo, "diff", "--name-only", "trunk", run.commit)).toBe("package-lock.json\npackage.json\ntest.js")
  const lock = JSON.parse(git(user.repo, "show", `${run.commit}:package-lock.json`))
  expect(lock.packages["node_modules/two"].version).toBe("1.0.0")
})

it("installs a dependency that the task adds to a pnpm project without a lock file", async () => {
  const user = gateUser()
  installNode(user)
  installPnpm(user)
  vendor(user)
  const two = "file:vendor/two.tgz"
  const manifest = { scripts: { test: `node -p '"found " + require("two")'` }, devDependencies: { first: two } }
  user.commit({ "package.json": JSON.stringify(manifest), "pnpm-workspace.yaml": "updateNotifier: false\n" })
  writeFiles(user.root, { "changed.json": JSON.stringify({ ...manifest, dependencies: { two } }) })

  const run = await user.run({ edit: `cp ${user.root}/changed.json package.json` })

  expectPassed(run, "found 2")
  expect(git(user.repo, "diff", "--name-only", "trunk", run.commit)).toBe("package.json")
})

const PYTHON_TESTS = {
  unittest: "import unittest\nclass Sums(unittest.TestCase):\n    def test_add(self):\n        check()\n",
  pytest: "def test_add(capfd):\n    with capfd.disabled():\n        check()\n"
}

it.for(Object.keys(PYTHON_TESTS))("passes a Python project that uses %s", async (runner) => {
  const user = gateUser()
  const prefix = install(user, tool("python"), ".pyenv/versions/3.12")
  writeFiles(user.home, {
    ".pyenv/version": "3.12",
    ".pyenv/shims/python3": '#!/bin/sh\nexec "$HOME/.pyenv/versions/$(cat "$HOME/.pyenv/version")/bin/python3" "$@"\n'
  })
  user.addToPath(".pyenv/shims")
  user.commit({
    "pyproject.toml": '[project]\nname = "sums"\nversion = "1.0"\n',
    "src/sums/__init__.py": "def add(a, b):\n    return a + b\n",
    "tests/test_sums.py": `import subprocess, sys, sums
def check():
    print(sums.add(1, 2), "on", sys.base_prefix, flush=True)
    subprocess.run("./secrets.sh", check=True)
${PYTHON_TESTS[runner]}`
  })

  const run = await user.run()

  expectPassed(run, `-m ${runner}`, `3 on ${prefix}`, BLIND)
  expect(git(user.repo, "diff", "--name-only", "trunk", run.commit)).toBe("new.txt")
})

it("passes a Rust crate", async () => {
  const user = gateUser()
  const toolchain = ".rustup/toolchains/stable"
  const libraries = "lib/rustlib lib/*.so*"
  mkdirSync(join(user.home, toolchain), { recursive: true })
  shell(user, tool("rust"), `cp -a --parents bin/cargo bin/rustc bin/rustdoc ${libraries} ~/${toolchain}`)
  // As with rustup, what is on PATH only hands over to the toolchain.
  for (const name of ["cargo", "rustc", "rustdoc"])
    writeFiles(user.home, { [`.cargo/bin/${name}`]: `#!/bin/sh\nexec "$HOME/${toolchain}/bin/${name}" "$@"\n` })
  user.addToPath(".cargo/bin")
  user.commit({
    "Cargo.toml": '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": `#[test]
fn looks_around() {
    let script = format!("echo built by {} with $(rustc --print sysroot) && ./secrets.sh", env!("CARGO"));
    assert!(std::process::Command::new("sh").args(["-c", &script]).status().unwrap().success());
}`
  })

  const run = await user.run()

  const prefix = join(user.home, toolchain)
  expectPassed(run, `built by ${prefix}/bin/cargo with ${prefix}`, "1 passed", BLIND)
  expect(git(user.repo, "diff", "--name-only", "trunk", run.commit)).toBe("new.txt")
})

// The run's build cache starts empty, so the first check compiles the standard library.
it("passes a Go module", { timeout: 480_000 }, async () => {
  const user = gateUser()
  const root = install(user, tool("go/go"), "sdk/go")
  user.addToPath("sdk/go/bin")
  user.commit({
    "go.mod": "module example.invalid/sums\n\ngo 1.21\n",
    "sums_test.go": `package sums

import (
	"os"
	"os/exec"
	"runtime"
	"testing"
)

func TestSurroundings(t *testing.T) {
	if output, err := exec.Command("./secrets.sh").Output(); err != nil || runtime.GOROOT() != "${root}" {
		t.Fatal(string(output), runtime.GOROOT())
	}
	if entries, _ := os.ReadDir(os.Getenv("GOCACHE")); len(entries) == 0 {
		t.Fatal("The checks share no build cache")
	}
}
`
  })

  expectPassed(await user.run(), "$ go vet ./...", "ok  \texample.invalid/sums")
})

it("passes a Make project, and leaves what it builds out of the commit", async () => {
  program("make")
  const user = gateUser()
  user.commit({
    Makefile: "test: hello\n\t./hello\n\t./secrets.sh\n",
    "hello.c": '#include <stdio.h>\nint main(void) { printf("%d built\\n", 1 + 2); }\n'
  })

  const run = await user.run()

  expectPassed(run, "3 built", BLIND)
  expect(git(user.repo, "diff", "--name-only", "trunk", run.commit)).toBe("new.txt")
})
