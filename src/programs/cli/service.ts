/** The commands of `rick service`. `app` loads the rest when it is asked for. */
import { Effect } from "effect"
import { Command } from "effect/cli"
import { parseAddress } from "../../domain/api/server.ts"
import type { Refused } from "../../domain/errors.ts"
import type { ServiceAction, ServiceOutcome } from "../../domain/loginService.ts"
import { report, type Root, toggle } from "./root.ts"
import { addressFlags } from "./server.ts"

export const service = <E, R>(
  manage: (action: ServiceAction) => Effect.Effect<ServiceOutcome, E, R>
): Command.Command<"service", {}, {}, E | Refused, R | Root> => {
  const carryOut = (action: ServiceAction): Effect.Effect<void, E, R | Root> =>
    Effect.flatMap(manage(action), (outcome) => report(outcome, () => outcome.text))

  const install = Command.make(
    "install",
    { ...addressFlags, print: toggle("print", "Print the service's file, and change nothing") },
    Effect.fnUntraced(function* ({ addr, grpcAddr, print }) {
      const flags: Array<string> = []
      for (const [flag, address] of [
        ["--addr", addr],
        ["--grpc-addr", grpcAddr]
      ] as const) {
        if (address === undefined) continue
        yield* Effect.fromResult(parseAddress(address))
        flags.push(flag, address.trim())
      }
      yield* carryOut({ type: print ? "print" : "install", flags })
    })
  ).pipe(Command.withDescription("Start the server now and at each login, with this shell's Node, PATH and RICK_HOME"))

  const uninstall = Command.make("uninstall", {}, () => carryOut({ type: "uninstall" })).pipe(
    Command.withDescription("Stop the service and remove it. Runs and memory stay")
  )

  return Command.make("service").pipe(
    Command.withDescription("Keep the server running under systemd or launchd, as triggers need"),
    Command.withSubcommands([install, uninstall])
  )
}
