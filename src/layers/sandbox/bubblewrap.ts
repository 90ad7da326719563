/** The sandbox on Linux. */
import { Effect } from "effect"
import { join } from "node:path"
import type { Driver } from "./driver.ts"
import type { Policy } from "./policy.ts"
import { exposePort, RELAY } from "./portRelay.ts"

const SOCKETS = "/run/rick-ports"

export const SYSTEM = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
export const ISOLATION = ["--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"]

/** A later mount covers an earlier one, so each directory is mounted before what lies inside it. */
export const mounts = ({ hidden, masked, readable, writable }: Policy, root = ""): ReadonlyArray<string> =>
  [
    ...hidden.map((path) => ({ path, args: ["--tmpfs", root + path] })),
    ...readable.map((path) => ({ path, args: ["--ro-bind", path, root + path] })),
    ...writable.map((path) => ({ path, args: ["--bind", path, root + path] })),
    ...masked.map((path) => ({ path, args: ["--ro-bind", "/dev/null", root + path] }))
  ]
    .toSorted((a, b) => a.path.length - b.path.length)
    .flatMap(({ args }) => args)

export const bubblewrap: Driver = {
  wrap: Effect.fnUntraced(function* (program, policy, scratch) {
    for (const port of policy.ports) yield* exposePort(scratch, port)
    const relay =
      policy.ports.length === 0
        ? ["--"]
        : ["--ro-bind", scratch, SOCKETS, "--", process.execPath, "-e", RELAY, SOCKETS, policy.ports.join()]
    // Git runs in this worktree afterwards, outside the sandbox, so a check must not be able to point it elsewhere.
    const gitFile = join(program.cwd, ".git")
    return {
      ...program,
      command: "bwrap",
      args: [
        ...[...SYSTEM, ...mounts(policy), "--ro-bind-try", gitFile, gitFile],
        ...[...ISOLATION, "--chdir", program.cwd],
        ...relay,
        program.command,
        ...program.args
      ]
    }
  }),
  fix: (output) =>
    /not installed/.test(output)
      ? "Install bubblewrap (`sudo apt-get install bubblewrap`, or `sudo dnf install bubblewrap`)"
      : "bubblewrap needs unprivileged user namespaces. On Ubuntu 24.04 and later, allow them with " +
        "`sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0` or an AppArmor profile for bwrap; " +
        "elsewhere with `sudo sysctl -w kernel.unprivileged_userns_clone=1`"
}
