// `npm run docs`: rewrites the generated tables of the manual.
import { globSync, readFileSync, writeFileSync } from "node:fs"
import { refreshed } from "./reference.js"

for (const file of globSync("docs/*.md")) {
  const before = readFileSync(file, "utf8")
  const after = refreshed(before)
  if (after === before) continue
  writeFileSync(file, after)
  console.log(`Rewrote ${file}`)
}
