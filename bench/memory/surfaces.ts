/** Every memory command, RPC, route and tool of the built binary, on a large store beside a small one. */
import type { Command } from "effect/cli"
import assert from "node:assert/strict"
import { MemoryRpcs } from "../../src/domain/api/memory.ts"
import { memory } from "../../src/programs/cli/memory.ts"
import { REST } from "../../src/programs/http/rest.ts"
import { MemoryTools } from "../../src/programs/tools/memoryTools.ts"
import { median, millis, type Row } from "../suite.ts"
import type { User } from "../user/user.ts"
import { type Cases, COMMANDS, notes, ROUTES, RPCS, runReport, stepRequest, TOOLS } from "./cases.ts"
import type { Filled, Stores } from "./filled.ts"
import type { Remote } from "./remote.ts"

const PASSES = 5
/** A case gets no further pass once it has taken this long. */
const ENOUGH_MS = 2000

const operationOf = (label: string): string => label.replace(/ \(.*/, "")

const commandsUnder = ({ subcommands }: Command.Command.Any): ReadonlyArray<string> =>
  subcommands
    .flatMap(({ commands }) => commands)
    .flatMap((command) => [command.name, ...commandsUnder(command).map((name) => `${command.name} ${name}`)])

export const assertCovered = (): void => {
  const without = (cases: Cases<unknown>, names: Iterable<string>): ReadonlyArray<string> =>
    [...names].filter((name) => !Object.keys(cases).some((label) => operationOf(label) === name))
  const missing = [
    ...without(COMMANDS, commandsUnder(memory)),
    ...without(RPCS, MemoryRpcs.requests.keys()),
    ...without(ROUTES, REST.keys()),
    ...without(TOOLS, Object.keys(MemoryTools.tools))
  ]
  assert.ok(missing.length === 0, `Nothing times ${missing.join(", ")}. Add each to bench/memory/cases.ts.`)
}

export const surfaces = async (user: User, remote: Remote, { large, small }: Stores): Promise<ReadonlyArray<Row>> => {
  const importNotes = (store: Filled, count?: number): Promise<unknown> =>
    remote.rpc("import", { project: store.root, file: notes(store, count) })

  const timeAll = async <Input>(
    prefix: string,
    cases: Cases<Input>,
    send: (name: string, project: string, input: Input) => Promise<unknown>
  ): Promise<ReadonlyArray<Row>> => {
    const rows: Array<Row> = []
    for (const [label, inputFor] of Object.entries(cases)) {
      const name = operationOf(label)
      const once = async (store: Filled): Promise<number> => {
        if (name === "drain") await importNotes(store)
        const input = inputFor(store)
        const time = await millis(() => send(name, store.root, input))
        // What one case leaves in the queue is no part of the next.
        await remote.rpc("drain", { project: store.root })
        return time
      }
      const passes: Array<readonly [number, number]> = []
      for (const end = performance.now() + ENOUGH_MS; passes.length < PASSES && performance.now() < end;)
        passes.push([await once(large), await once(small)])
      rows.push({
        measure: `${prefix} ${label}, ms`,
        rick: median(passes.map(([time]) => time)),
        beside: { name: "1,000 chunks", value: median(passes.map(([, time]) => time)) }
      })
    }
    return rows
  }

  const tools = async (): Promise<ReadonlyArray<Row>> => {
    const client = await user.mcp()
    return timeAll("Tool", TOOLS, async (name, project, input) => {
      const { content, isError } = await client.callTool({ name, arguments: { ...input, project } })
      assert.ok(!isError, JSON.stringify(content))
    }).finally(() => client.close())
  }

  const asRuns = async (): Promise<void> => {
    for (let pass = 0; pass < PASSES; pass++) {
      await remote.rpc("briefStep", { ...stepRequest(), project: large.root })
      await remote.rpc("learn", { ...runReport(), project: large.root })
    }
  }
  const stall = async (during: string, action: () => Promise<unknown>): Promise<Row> => ({
    measure: `The server's worst stall during ${during}, ms`,
    rick: await remote.worstStall(action),
    target: ["rick", "≤", 100]
  })

  return [
    ...(await timeAll("rick memory", COMMANDS, (name, project, input) =>
      user.rick(["memory", ...name.split(" "), ...input, "--json"], project)
    )),
    ...(await timeAll("RPC", RPCS, (name, project, input) =>
      remote.rpc(name, { ...input, project }, name === "pipeline" ? 1 : undefined)
    )),
    ...(await timeAll("REST", ROUTES, (path, project, body) =>
      remote.http(`${path}?${new URLSearchParams({ project })}`, body)
    )),
    ...(await tools()),
    await stall("steps' briefings and lessons", asRuns),
    await stall("an import of 5,000 notes", () => importNotes(large, 5000))
  ]
}
