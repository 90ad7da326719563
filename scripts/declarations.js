// Writes dist/types: the declarations that the package's exports reach, and no others.
import { execFileSync } from "node:child_process"
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join, relative } from "node:path"

const IMPORT = /(?:^(?:import|export|\}).* from |\bimport\()"([^"]+)"/gm

export const writeDeclarations = () => {
  const { dependencies, exports, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"))
  const installed = Object.keys({ ...dependencies, ...peerDependencies })
  const isInstalled = (id) => id.startsWith("node:") || installed.some((name) => `${id}/`.startsWith(`${name}/`))
  const all = mkdtempSync(join(tmpdir(), "rick-types-"))
  try {
    const tsc = ["node_modules/typescript/bin/tsc", "--project", "tsconfig.types.json", "--outDir", all]
    execFileSync(process.execPath, tsc, { stdio: "inherit" })
    rmSync("dist/types", { recursive: true, force: true })
    const reached = new Set(Object.values(exports).flatMap(({ types }) => (types ? relative("dist/types", types) : [])))
    for (const file of reached) {
      cpSync(join(all, "src", file), join("dist/types", file))
      for (const [, id] of readFileSync(join(all, "src", file), "utf8").matchAll(IMPORT)) {
        if (id.startsWith(".")) reached.add(join(dirname(file), id.replace(/\.[jt]s$/, ".d.ts")))
        else if (!isInstalled(id)) throw new Error(`The public types in ${file} need ${id}, which users do not have.`)
      }
    }
  } finally {
    rmSync(all, { recursive: true })
  }
}
