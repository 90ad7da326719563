import { expect, it } from "vitest"
import { diffRows, readFiles } from "../../ui/src/run/diffRows.ts"

const PATCH = `diff --git a/my file.md b/my file.md
--- a/my file.md
+++ b/my file.md
@@ -9,2 +9,2 @@ Title
 same
--- a rule
+diff --git a/x b/x
\\ No newline at end of file
diff --git a/logo.png b/logo.png
GIT binary patch
literal 3
KcmZQzU|;|M00aO5
`

it("numbers a patch's lines, and gives every finding a place", () => {
  const findings = [
    { id: "on its line", file: "./my file.md", line: 10 },
    { id: "outside the hunk", file: "my file.md", line: 99 },
    { id: "elsewhere", file: "other.ts", line: 10 }
  ]
  const show = (row) => row.finding?.id ?? row.path ?? [row.old, row.new, row.text].join("|")
  expect(diffRows(readFiles(PATCH), findings).map(show)).toEqual([
    "elsewhere",
    "my file.md",
    "outside the hunk",
    "||@@ -9,2 +9,2 @@ Title",
    "9|9|same",
    "10||-- a rule",
    "|10|diff --git a/x b/x",
    "on its line",
    "|| No newline at end of file",
    "logo.png",
    "||GIT binary patch"
  ])
})
