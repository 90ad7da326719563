import { spawnSync } from "node:child_process"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { packageDir, scratch, writeFiles } from "./support/scratch.ts"

const PARTS = ["domain", "services", "layers", "programs", "app"]

it("has the linter refuse exactly the imports that point the wrong way", () => {
  const pairs = PARTS.flatMap((from) =>
    PARTS.map((to) => [`src/${from}/x/to-${to}.ts`, `import "../../${to}/x/y.ts"\n`])
  )
  const root = writeFiles(scratch(), {
    ...Object.fromEntries(pairs),
    ".oxlintrc.json": readFileSync(join(packageDir, ".oxlintrc.json"))
  })
  const { stdout } = spawnSync(
    process.execPath,
    [join(packageDir, "node_modules/oxlint/bin/oxlint"), "--format=unix"],
    { cwd: root, encoding: "utf8" }
  )
  const refused = [...stdout.matchAll(/^src\/(\w+)\/x\/to-(\w+).*no-restricted-imports/gm)].map(
    ([, from, to]) => `${from}>${to}`
  )
  expect(refused.toSorted().join(" ")).toBe(
    "domain>app domain>layers domain>programs domain>services layers>app layers>programs programs>app programs>layers services>app services>layers services>programs"
  )
})
