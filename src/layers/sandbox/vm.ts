/**
 * `sandbox: vm`: a throwaway QEMU machine whose root is the file system that a check sees in bubblewrap. QEMU itself runs
 * in bubblewrap, so it is this machine's kernel that keeps secrets from the guest, whoever is root there.
 */
import { Effect, FileSystem } from "effect"
import { availableParallelism, release } from "node:os"
import { dirname, join } from "node:path"
import { DEFAULT_MEMORY } from "../../domain/settings/sandbox.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Processes } from "../../services/system/Processes.ts"
import { bubblewrap, ISOLATION, mounts, SYSTEM } from "./bubblewrap.ts"
import { ENDING, initramfs, launcher, LAUNCHER } from "./guest.ts"
import { located, policyOf, type Runner } from "./runner.ts"

const QEMU = "qemu-system-x86_64"

/** Where QEMU finds its own files, and the guest's. The guest's have no /proc, through which it could reach into QEMU. */
const OWN = "/run/rick-vm"
const SHARED = "/run/rick-guest"

const machine = (kvm: boolean, mebibytes: number): ReadonlyArray<string> => [
  ...["-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-nic", "none", "-m", `${mebibytes}M`],
  ...(kvm ? ["-accel", "kvm", "-smp", String(availableParallelism())] : ["-accel", "tcg"]),
  ...["-cpu", "max", "-kernel", `${OWN}/kernel`, "-initrd", `${OWN}/initramfs`, "-serial", `file:${OWN}/console`],
  // A busy host fails the kernel's test of its timer, and emulation makes its tests of ciphers slow.
  ...["-append", "console=ttyS0 quiet panic=-1 no_timer_check cryptomgr.notests"],
  ...["-virtfs", `local,path=${SHARED},mount_tag=host,security_model=none,multidevs=remap`],
  ...["-chardev", "file,id=output,path=/dev/stdout", "-device", "virtio-serial-pci"],
  ...["-device", "virtserialport,chardev=output,nr=1"]
]

/** What a console says went wrong, without the registers and stack of a panic. */
const complaint = (console: string): string =>
  console
    .replaceAll(/^\[[\d. ]+\] /gm, "")
    .replace(/(Kernel panic.*)[^]*/, "$1")
    .trim()
    .split(/\s*\n/)
    .slice(-3)
    .join(" ")

export const vm: Runner = {
  run: Effect.fnUntraced(function* ({ check, program, scratch }, onLine) {
    if (process.platform !== "linux" || process.arch !== "x64")
      return yield* Effect.fail({ message: "this is not Linux on x86-64" })
    const { gate, path, vm: chosen } = check.settings
    const environment = yield* Environment
    const fs = yield* FileSystem.FileSystem
    const bwrap = yield* located("bwrap", path)
    const qemu = yield* located(QEMU, path)
    const busybox = yield* located("busybox", path)
    const kernel = chosen?.kernel?.replace(/^~(?=\/)/, () => environment.userHome) ?? `/boot/vmlinuz-${release()}`
    const kvm = chosen?.kvm ?? (yield* Effect.isSuccess(fs.access("/dev/kvm", { readable: true, writable: true })))

    yield* Effect.mapError(fs.access(kernel, { readable: true }), () => ({
      message: `the kernel ${kernel} cannot be read`
    }))
    yield* fs.writeFile(join(scratch, "initramfs"), yield* Effect.try(() => initramfs(kernel, busybox)))
    yield* fs.writeFileString(join(scratch, "console"), "")

    const policy = yield* policyOf(check, environment)
    // Git runs in this worktree afterwards, outside the sandbox, so a check must not be able to point it elsewhere.
    const gitFile = join(program.cwd, ".git")
    const args = [
      ...[...SYSTEM, ...mounts({ ...policy, writable: [] })],
      ...(kvm ? ["--dev-bind", "/dev/kvm", "/dev/kvm"] : []),
      ...["--bind", scratch, OWN, "--ro-bind", kernel, `${OWN}/kernel`, "--ro-bind", "/", SHARED],
      ...mounts({ ...policy, hidden: [...policy.hidden, "/proc", "/sys", dirname(LAUNCHER)] }, SHARED),
      ...["--ro-bind-try", gitFile, SHARED + gitFile],
      // The launcher holds the values of `gate.env`, so it goes from stdin to memory and never to a disk.
      ...["--file", "0", SHARED + LAUNCHER],
      ...[...ISOLATION, "--"],
      // QEMU opens its output by name, which works for a pipe but not for the socket that Node gives it.
      ...["/bin/sh", "-c", '"$@" < /dev/null | cat', "sh", qemu, ...machine(kvm, gate.memory ?? DEFAULT_MEMORY)]
    ]
    const said: Array<string> = []
    yield* (yield* Processes).stream(
      { command: bwrap, args, cwd: "/", env: { PATH: path }, stdin: launcher(program) },
      (line, from) => (from === "stdout" ? onLine(line, from) : Effect.sync(() => void said.push(line)))
    )

    const console = yield* fs.readFileString(join(scratch, "console"))
    for (const [line] of console.matchAll(/Out of memory: Killed process \d+ \(.*?\)/g)) yield* onLine(line, "stderr")
    const code = ENDING.exec(console)?.[1]
    if (code !== undefined) return Number(code)
    return yield* Effect.fail({
      message: `The virtual machine stopped without a result: ${complaint(console) || said.join(" ")}`
    })
  }),
  fix: (reason) =>
    /not Linux/.test(reason)
      ? "Use `sandbox: container`"
      : /not installed/.test(reason)
        ? "Install QEMU, a static BusyBox and bubblewrap (`sudo apt-get install qemu-system-x86 busybox-static bubblewrap`)"
        : /bwrap: /.test(reason) && !/kvm/.test(reason)
          ? bubblewrap.fix(reason)
          : "Set `vm.kernel` to a vmlinuz that you may read and whose modules include 9p (a cloud kernel's do not), " +
            "check that BusyBox is the static one, and try more `gate.memory` or `vm.kvm: false`"
}
