// Makes dist/: the bundles, the web UI, the JSON Schemas and the notices. With --types also the slow declarations.
// Rolldown's own command lists every chunk, which would bury the output of the scripts that build first.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { build } from "rolldown"
import configs from "../rolldown.config.js"
import { writeDeclarations } from "./declarations.js"
import { noticesFor } from "./notices.js"
import { buildUi } from "./ui.js"

/** The schemas are TypeScript, which this Node may not read, so they are bundled first. */
const writeSchemas = async () => {
  const { output } = await build({ input: "src/domain/settings/jsonSchemas.ts", platform: "node", write: false })
  const { jsonSchemas } = await import(`data:text/javascript;base64,${Buffer.from(output[0].code).toString("base64")}`)
  for (const [name, schema] of Object.entries(jsonSchemas()))
    writeFileSync(`dist/schemas/${name}.json`, `${JSON.stringify(schema, null, 2)}\n`)
}

mkdirSync("dist", { recursive: true })
for (const name of readdirSync("dist"))
  if (name !== "types" && name !== "ui") rmSync(`dist/${name}`, { recursive: true })
mkdirSync("dist/schemas")

const [bundles] = await Promise.all([Promise.all(configs.map((config) => build(config))), writeSchemas(), buildUi()])
const chunks = bundles.flatMap(({ output }) => output)
writeFileSync(
  "dist/THIRD-PARTY-NOTICES.txt",
  noticesFor(chunks, readFileSync("dist/ui/THIRD-PARTY-NOTICES.txt", "utf8"))
)
if (process.argv.includes("--types")) writeDeclarations()
