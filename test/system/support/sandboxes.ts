// The sandboxes that the contract covers. Each readies a user for it, and gives their settings.
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Layer } from "effect"
import { execFileSync } from "node:child_process"
import { cpSync, mkdirSync, readdirSync, realpathSync } from "node:fs"
import { join } from "node:path"
import { onTestFinished } from "vitest"
import { mergeSettings } from "../../../src/domain/settings/settings.ts"
import * as LocalSandbox from "../../../src/layers/sandbox/LocalSandbox.ts"
import * as FileSettings from "../../../src/layers/system/FileSettings.ts"
import * as NodeProcesses from "../../../src/layers/system/NodeProcesses.ts"
import { Environment } from "../../../src/services/system/Environment.ts"
import { Sandbox } from "../../../src/services/workspace/Sandbox.ts"
import { environmentIn } from "../../support/engine.ts"
import { writeFiles } from "../../support/scratch.ts"
import { program, tool } from "./programs.ts"

const output = (command, args, options) => execFileSync(command, args, { encoding: "utf8", ...options }).trim()

export const podman = (user, ...args) => output(program("podman"), args, { env: user.env, stdio: "pipe" })

/** The command lines of this machine's processes that hold `word`, each after its id. */
export const processesWith = (word) =>
  output(program("ps"), ["-e", "-ww", "-o", "pid=,args="])
    .split("\n")
    .filter((line) => line.includes(word))

export const kernel = (kind = "vmlinux") => {
  const boot = tool("kernel/boot")
  return join(
    boot,
    readdirSync(boot).find((name) => name.startsWith(kind))
  )
}

/** A Podman of the user's own, with one image: BusyBox and git. */
const container = (user) => {
  const own = join(user.root, "podman")
  writeFiles(own, {
    "storage.conf": `[storage]\ndriver = "vfs"\ngraphroot = "${own}/images"\nrunroot = "${own}/run"\n`,
    // The defaults ask for more than a build machine may allow.
    "containers.conf": `[containers]\ndefault_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[engine]\nruntime = "runc"\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\ntmp_dir = "${own}/tmp"\n`
  })
  user.env.CONTAINERS_STORAGE_CONF = join(own, "storage.conf")
  user.env.CONTAINERS_CONF = join(own, "containers.conf")

  const root = join(own, "root")
  const busybox = program("busybox")
  mkdirSync(join(root, "bin"), { recursive: true })
  for (const file of [busybox, "/usr/bin/git", ...output("ldd", ["/usr/bin/git"]).match(/\/\S+/g)])
    cpSync(realpathSync(file), join(root, file))
  output(busybox, ["--install", "-s", join(root, "bin")])
  output("tar", ["-C", root, "-cf", `${root}.tar`, "."])
  podman(user, "import", "--change=ENV PATH=/usr/bin:/bin", `${root}.tar`, "localhost/checks")
  onTestFinished(() => void podman(user, "rm", "--all", "--force"))
  return { sandbox: "container", container: { image: "localhost/checks", engine: "podman" } }
}

export const SANDBOXES = {
  bubblewrap: () => ({ sandbox: "auto" }),
  container,
  vm: () => ({ sandbox: "vm", vm: { kernel: kernel(), kvm: false } })
}

/** Runs one command in the user's sandbox, without the probe, which would cost a virtual machine another boot. */
export const runCheck = (user, file, command, onLine) => {
  const cwd = join(user.root, `it's a "tree", too`)
  mkdirSync(cwd)
  const repo = { path: cwd, git_dir: cwd, base: "", base_tree: "" }
  const settings = mergeSettings(user.env.PATH, file, {})
  const layer = LocalSandbox.layer().pipe(
    Layer.provide([NodeProcesses.layer(user.root), FileSettings.layer()]),
    Layer.provide([
      NodeServices.layer,
      Layer.succeed(Environment, { ...environmentIn(user.root), variables: user.env })
    ])
  )
  return Sandbox.use((sandbox) =>
    sandbox.run({ command, cwd, repo, settings }, (line) => Effect.sync(() => onLine(line)))
  ).pipe(Effect.provide(layer))
}
