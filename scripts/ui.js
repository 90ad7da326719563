// Builds the web UI into dist/ui, unless nothing that goes into it has changed.
import { createHash } from "node:crypto"
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs"
import { join, resolve } from "node:path"
import { noticesFor } from "./notices.js"

const STAMP = "dist/ui/.inputs"

// Only a style sheet refers to these, so no script lists them among its modules.
const typefaces = ["inter", "jetbrains-mono"].map((name) => ({
  modules: { [resolve(`node_modules/@fontsource-variable/${name}/index.css`)]: { renderedLength: 1 } }
}))

const fingerprint = () => {
  const sources = ["ui", "src/domain"].flatMap((root) =>
    readdirSync(root, { recursive: true }).map((name) => join(root, name))
  )
  const hash = createHash("sha256")
  for (const file of [...sources.sort(), "package.json", "scripts/ui.js"])
    if (statSync(file).isFile()) hash.update(file).update(readFileSync(file))
  return hash.digest("hex")
}

export const buildUi = async () => {
  const inputs = fingerprint()
  if (existsSync(STAMP) && readFileSync(STAMP, "utf8") === inputs) return
  const { build } = await import("vite")
  process.env.NODE_ENV = "production"
  const { output } = await build({ configFile: "ui/vite.config.js", configLoader: "native" })
  writeFileSync("dist/ui/THIRD-PARTY-NOTICES.txt", noticesFor([...output, ...typefaces]))
  writeFileSync(STAMP, inputs)
}
