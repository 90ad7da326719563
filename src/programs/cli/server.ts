/** Commands that are whole processes: `serve`, `mcp` and `demo`, and `stop`. `app` supplies and lazily loads their layers. */
import { Effect } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import { join, resolve } from "node:path"
import { type Address, DEFAULT_ADDRESS, defaultGrpcAddress, parseAddress } from "../../domain/api/server.ts"
import type { Refused } from "../../domain/errors.ts"
import { Daemon } from "../../services/system/Daemon.ts"
import { Environment } from "../../services/system/Environment.ts"
import { callerIn, option, report, toggle } from "./root.ts"

export interface ServerOptions {
  readonly address: Address
  readonly grpc: Address
  readonly db: string | undefined
  /** Where other nodes reach this one. */
  readonly node: Address | undefined
  readonly backend: string | undefined
  readonly onDemand: boolean
}

export const addressFlags = {
  addr: option("addr", "HOST:PORT", "Where to listen. Port 0 picks a free one (default: 127.0.0.1:58077)"),
  grpcAddr: option("grpc-addr", "HOST:PORT", "Where external handlers connect (default: 127.0.0.1:59077)")
}

const serveFlags = {
  ...addressFlags,
  db: option(
    "db",
    "PATH|URL",
    "The event store: a file (default: rick.db under RICK_HOME), or postgres://… to share one"
  ),
  nodeAddr: option("node-addr", "HOST:PORT", "With PostgreSQL, where other nodes reach this one (default: loopback)"),
  backend: option("backend", "NAME", "The backend for runs and projects that name none"),
  onDemand: toggle("on-demand", "Move to a free port if need be, and exit when idle").pipe(Flag.withHidden)
}

export const serve = <E, R>(
  start: (options: ServerOptions) => Effect.Effect<void, E, R>
): Command.Command<"serve", Command.Command.Config.Infer<typeof serveFlags>, {}, E | Refused, R> =>
  Command.make(
    "serve",
    serveFlags,
    Effect.fnUntraced(function* ({ addr, grpcAddr, nodeAddr, ...rest }) {
      const address = addr === undefined ? DEFAULT_ADDRESS : yield* Effect.fromResult(parseAddress(addr))
      const grpc =
        grpcAddr === undefined ? defaultGrpcAddress(address) : yield* Effect.fromResult(parseAddress(grpcAddr))
      const node = nodeAddr === undefined ? undefined : yield* Effect.fromResult(parseAddress(nodeAddr))
      yield* start({ address, grpc, node, ...rest })
    })
  ).pipe(Command.withDescription("Run the server in the foreground. Other commands start one when they need it"))

export const stop = Command.make("stop", {}, () =>
  Effect.flatMap(
    Daemon.use((daemon) => daemon.stop),
    (stopped) =>
      report({ stopped }, () =>
        stopped ? "The server has stopped. Unfinished runs continue at its next start." : "No server is running."
      )
  )
).pipe(Command.withDescription("Stop the server. Unfinished runs continue at its next start"))

export const mcp = Command.make(
  "mcp",
  {
    project: option(
      "project",
      "PATH",
      "The project for calls that name none (default: PROJECT_PATH, or the working directory)"
    ),
    memoryOnly: toggle("memory-only", "Offer only the eight memory tools"),
    recallOnly: toggle("recall-only", "Offer only search and ask, in this project alone, as agents in a run get them"),
    printConfig: toggle("print-config", "Print the entry for an MCP client's settings, and exit")
  },
  Effect.fnUntraced(function* ({ memoryOnly, printConfig, project, recallOnly }) {
    const { cwd, packageDir, variables, version } = yield* Environment
    if (printConfig) {
      const args = [
        join(packageDir, "dist", "main.js"),
        "mcp",
        ...(memoryOnly ? ["--memory-only"] : []),
        ...(recallOnly ? ["--recall-only"] : []),
        ...(project === undefined ? [] : ["--project", resolve(cwd, project)])
      ]
      const env = variables.RICK_HOME ? { env: { RICK_HOME: resolve(cwd, variables.RICK_HOME) } } : {}
      const config = { mcpServers: { rick: { command: "node", args, ...env } } }
      return yield* report(config, () => JSON.stringify(config, null, 2))
    }
    const { serveStdio } = yield* Effect.promise(() => import("../mcp/stdio.ts"))
    const chosen = project ?? variables.PROJECT_PATH
    const where = { directory: resolve(cwd, chosen ?? ""), isChosen: chosen !== undefined }
    yield* serveStdio({ caller: yield* callerIn(chosen), where, memoryOnly, recallOnly }, version)
  })
).pipe(Command.withDescription("Serve the tools for runs and memory to an MCP client, over stdio"))

export const demo = <E, R>(start: Effect.Effect<void, E, R>): Command.Command<"demo", {}, {}, E, R> =>
  Command.make("demo", {}, () => start).pipe(
    Command.withDescription("Watch a run on a small sample project, with a scripted agent")
  )

/** Only for `--help`: with an agent's name, `main.ts` runs the hook before any of this is loaded. */
export const hook = Command.make("hook", {
  agent: Argument.Literals("agent", ["claude", "codex", "gemini", "opencode"]).pipe(
    Argument.withDescription("The agent that sends it")
  )
}).pipe(Command.withDescription("Record one hook payload from stdin. `init` registers this for you"))
