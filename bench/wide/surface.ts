/** Every command, tool, RPC and route, on a store with a long history beside one with next to none. */
import assert from "node:assert/strict"
import { median, millis, type Row } from "../suite.ts"
import { commands, commandsOf } from "./commands.ts"
import { grpc, ROUTES, routes } from "./routes.ts"
import { RPCS, rpcs } from "./rpcs.ts"
import { type Cases, nameOf, type Site } from "./site.ts"
import { tools, toolsOf } from "./tools.ts"

const MOST_PASSES = 9

/** A case gets no third pass once it has taken this long, with what it prepares, and no second after five times that. */
const ENOUGH_MS = 700

export interface Sites {
  readonly small: Site
  readonly large: Site
}

const once = async (site: Site, prepare: Cases[string]): Promise<number> => {
  const time = await millis(await prepare(site))
  await site.server.revive()
  await site.calm()
  return time
}

/** The sites take turns, and take turns to go first. `pick` makes one figure of a site's passes. */
const compare = async (
  sites: Sites,
  prepare: Cases[string],
  enough: number,
  pick: (times: ReadonlyArray<number>) => number
): Promise<Pick<Row, "rick" | "beside">> => {
  const times = { small: new Array<number>(), large: new Array<number>() }
  const start = performance.now()
  for (let pass = 0; pass < MOST_PASSES && performance.now() - start < (pass < 2 ? 5 * enough : enough); pass++) {
    for (const size of pass % 2 === 0 ? (["small", "large"] as const) : (["large", "small"] as const))
      times[size].push(await once(sites[size], prepare))
  }
  return { rick: pick(times.large), beside: { name: "small store", value: pick(times.small) } }
}

/** A slow case has few passes, and its first may load code, so a median would say little. */
const least = (times: ReadonlyArray<number>): number => Math.min(...times)

const BOUNDED: Cases = {
  "Server start": async ({ server }) => {
    await server.stop()
    return server.start
  },
  "`rick status` (the list)": (site) => () => site.user.rick(["status"]),
  "`rick status ID`": async (site) => {
    const id = await site.completed()
    return () => site.user.rick(["status", id])
  }
}

/** These come first, while the small store has no runs at all. */
export const bounded = async (sites: Sites): Promise<ReadonlyArray<Row>> => {
  const rows: Array<Row> = []
  for (const [label, prepare] of Object.entries(BOUNDED)) {
    const figures = await compare(sites, prepare, Infinity, median)
    rows.push({ measure: `${label} with 100,000 runs, ms`, ...figures, target: ["ratio", "≤", 1.2] })
  }
  return rows
}

export const surface = async (sites: Sites, only = /./): Promise<ReadonlyArray<Row>> => {
  const kinds = [
    { kind: "CLI", cases: commands, names: await commandsOf(sites.small.user) },
    { kind: "MCP", cases: tools, names: await toolsOf(sites.small) },
    { kind: "RPC", cases: rpcs, names: RPCS },
    { kind: "HTTP", cases: routes, names: ROUTES },
    { kind: "gRPC", cases: grpc, names: [] }
  ]
  const missing = kinds.flatMap(({ cases, kind, names }) =>
    names.filter((name) => !Object.keys(cases).map(nameOf).includes(name)).map((name) => `${kind} ${name}`)
  )
  assert.ok(missing.length === 0, `No case times ${missing.join(", ")}. Add one in bench/wide.`)

  // One command and one RPC each replay a letter in every pass.
  for (const site of [sites.small, sites.large]) await site.addLetters(3 * MOST_PASSES)
  const rows: Array<Row> = []
  for (const { cases, kind } of kinds) {
    for (const [label, prepare] of Object.entries(cases))
      if (only.test(`${kind} ${label}`))
        rows.push({ measure: `${kind} \`${label}\`, ms`, ...(await compare(sites, prepare, ENOUGH_MS, least)) })
  }
  return rows
}
