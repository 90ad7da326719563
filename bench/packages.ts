/** The packages that only benchmarks need, which are installed on first use. */
import { execFileSync } from "node:child_process"
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import manifest from "./package.json" with { type: "json" }

const bench = import.meta.dirname

const isInstalled = (): boolean => {
  // npm writes this file last, so an install that was cut short is done again.
  const file = join(bench, "node_modules/.package-lock.json")
  if (!existsSync(file)) return false
  const { packages } = JSON.parse(readFileSync(file, "utf8"))
  return Object.entries(manifest.dependencies).every(
    ([name, version]) => packages[`node_modules/${name}`]?.version === version
  )
}

export const installPackages = (): void => {
  if (isInstalled()) return
  // Without install scripts, Restate's package does not report its download either.
  const args = ["ci", "--prefix", bench, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
  execFileSync("npm", args, { stdio: ["ignore", process.stderr, process.stderr] })
}
