/** The sandbox on macOS: Seatbelt, through `@anthropic-ai/sandbox-runtime`. */
import { Effect } from "effect"
import { mkdirSync, writeFileSync } from "node:fs"
import { createRequire } from "node:module"
import { join } from "node:path"
import type { Driver } from "./driver.ts"

export const sandboxRuntime: Driver = {
  wrap: (program, { hidden, masked, ports, readable, writable }, scratch) =>
    Effect.try(() => {
      const cli = createRequire(import.meta.url).resolve("@anthropic-ai/sandbox-runtime/dist/cli.js")
      const temporary = join(scratch, "tmp")
      const settings = {
        // Seatbelt has no private loopback: letting tests listen would also open every local port, so only granted ones are.
        network: {
          allowedDomains: [],
          deniedDomains: [],
          allowLocalPorts: ports,
          allowUnixSockets: [temporary, program.cwd]
        },
        filesystem: {
          denyRead: [...hidden, ...masked],
          // The package runs a helper of its own inside the sandbox, and may be installed somewhere hidden.
          allowRead: [join(cli, "../.."), ...readable, ...writable, temporary],
          allowWrite: [...writable, temporary],
          denyWrite: [join(program.cwd, ".git")]
        }
      }
      mkdirSync(temporary)
      writeFileSync(join(scratch, "settings.json"), JSON.stringify(settings))
      // HOME is forbidden rather than empty here, so caches go to the scratch directory and git does not look there.
      const redirections = [
        "GIT_CONFIG_GLOBAL=/dev/null",
        `TMPDIR=${temporary}`,
        `XDG_CACHE_HOME=${temporary}`,
        `GOCACHE=${temporary}/go`,
        `npm_config_cache=${temporary}/npm`
      ]
      return {
        ...program,
        command: process.execPath,
        args: [
          cli,
          "--settings",
          join(scratch, "settings.json"),
          "--",
          "/usr/bin/env",
          ...redirections,
          program.command,
          ...program.args
        ]
      }
    }),
  fix: () =>
    "Check that `sandbox-exec -p '(version 1) (allow default)' true` works, which it does not inside another sandbox"
}
