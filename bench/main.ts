/** `npm run bench -- [SUITE...] [--json]`. docs/performance.md describes the suites. */
import { cpus } from "node:os"
import { parseArgs } from "node:util"
import * as engine from "./engine/suite.ts"
import * as lessons from "./lessons/suite.ts"
import * as memory from "./memory/suite.ts"
import * as recall from "./recall/suite.ts"
import * as stats from "./stats.ts"
import type { Row, Suite } from "./suite.ts"
import * as tokens from "./tokens.ts"
import * as ui from "./ui.ts"
import * as user from "./user/suite.ts"
import * as growth from "./wide/growth.ts"
import * as wide from "./wide/suite.ts"

/** `needs` names an environment variable without which the suite cannot run. */
const suites: Readonly<Record<string, Suite & { readonly needs?: string }>> = {
  engine,
  user,
  wide,
  growth,
  tokens,
  stats,
  ui,
  memory,
  recall,
  lessons
}

const USAGE = `Usage: npm run bench -- [${Object.keys(suites).join(" | ")}]... [--json]`

const judge = (row: Row): Row & { readonly ratio: number | undefined; readonly met: boolean | undefined } => {
  const { beside, rick, target } = row
  const ratio = beside && rick / beside.value
  if (target === undefined) return { ...row, ratio, met: undefined }
  const [of, is, bound] = target
  const figure = { ratio, rick }[of] ?? Number.NaN
  return { ...row, ratio, met: is === "≤" ? figure <= bound : figure >= bound }
}

const show = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format

const cellsOf = (row: Row): ReadonlyArray<string> => {
  const { beside, measure, met, ratio, rick, target } = judge(row)
  return [
    measure,
    show(rick),
    beside ? `${show(beside.value)} (${beside.name})` : "",
    ratio === undefined ? "" : `${ratio.toFixed(2)}×`,
    target ? `${target[1]} ${target[2]}${target[0] === "ratio" ? "×" : ""}: ${met ? "met" : "missed"}` : ""
  ]
}

/** Markdown, so that it can go into the docs as it is. */
const table = (rows: ReadonlyArray<Row>): string => {
  const header = ["Measure", "Rick", "Beside", "Ratio", "Target"]
  const body = rows.map(cellsOf)
  const widths = header.map((title, column) => Math.max(title.length, ...body.map((row) => row[column]?.length ?? 0)))
  return [header, widths.map((width) => "-".repeat(width)), ...body]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`)
    .join("\n")
}

const { positionals, values } = parseArgs({ options: { json: { type: "boolean" } }, allowPositionals: true })
const unknown = positionals.find((name) => !Object.hasOwn(suites, name))
if (unknown !== undefined) {
  console.error(`There is no suite "${unknown}". ${USAGE}`)
  process.exit(2)
}

const machine = `${cpus().length} cores of ${cpus()[0]?.model}, ${process.platform}, Node ${process.versions.node}`
const results: Record<string, ReadonlyArray<Row>> = {}
console.error(machine)
for (const [name, suite] of Object.entries(suites)) {
  if (positionals.length > 0 && !positionals.includes(name)) continue
  if (suite.needs !== undefined && !process.env[suite.needs]) {
    console.error(`\nThe ${name} suite needs ${suite.needs}. docs/performance.md says what to set it to.`)
    if (positionals.includes(name)) process.exitCode = 1
    continue
  }
  console.error(`\nRunning the ${name} suite…`)
  const rows = await suite.run()
  results[name] = rows.map(judge)
  if (!values.json) console.log(table(rows))
}
if (values.json) console.log(JSON.stringify({ machine, suites: results }, null, 2))
