/** The engine beside LangGraph. */
import { execFileSync } from "node:child_process"
import { existsSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { interleave, median, type Row, type Suite } from "../suite.ts"
import type { Figures } from "./pass.ts"

const PASSES = 3
const bench = join(import.meta.dirname, "..")

const installPeers = (): void => {
  // npm writes this file last, so an install that was cut short is done again.
  if (existsSync(join(bench, "node_modules/.package-lock.json"))) return
  const args = ["ci", "--prefix", bench, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
  execFileSync("npm", args, { stdio: ["ignore", process.stderr, process.stderr] })
}

// The empty environment keeps a user's LangSmith tracing, which would slow the peer, switched off.
const pass = (file: string) => async (): Promise<Figures> =>
  JSON.parse(
    execFileSync(process.execPath, [join(bench, "engine/pass.ts"), join(bench, file)], {
      env: { TMPDIR: tmpdir() },
      encoding: "utf8"
    })
  )

export const run: Suite["run"] = async () => {
  installPeers()
  const passes = await interleave(PASSES, { rick: pass("engine/rick.ts"), peer: pass("peers/langgraph.ts") })
  const both = (figure: keyof Figures): Pick<Row, "rick" | "beside"> => ({
    rick: median(passes("rick").map((each) => each[figure])),
    beside: { name: "LangGraph", value: median(passes("peer").map((each) => each[figure])) }
  })
  return [
    { measure: "One run, p50 ms", ...both("p50"), target: ["ratio", "≤", 0.5] },
    { measure: "Runs/s, 64 at once", ...both("runsPerSecond"), target: ["ratio", "≥", 3] },
    { measure: "Peak RSS, MB", ...both("rss"), target: ["rick", "≤", 200] }
  ]
}
