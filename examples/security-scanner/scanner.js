// Holds back every commit until the lines that it adds are free of a few dangerous patterns.
// With a server running: node scanner.js
import { execFile } from "node:child_process"
import { promisify } from "node:util"
import { connect } from "rick/handler"

const RULES = [
  [/\beval\s*\(/, "eval runs text as code. Parse the input instead."],
  [/rejectUnauthorized\s*:\s*false/, "This turns certificate checks off. Trust the certificate instead."],
  [/-----BEGIN [A-Z ]*PRIVATE KEY-----/, "This is a private key. Read it from outside the repository."]
]

/** The lines that `tree` adds to `base`. Reading the tree, not the directory, scans exactly what would be committed. */
async function* addedLines({ base, tree, workspace }, signal) {
  const git = async (...args) =>
    (await promisify(execFile)("git", ["--literal-pathspecs", ...args], { cwd: workspace, signal, maxBuffer: 2 ** 28 }))
      .stdout
  const files = await git("diff-tree", "-r", "-z", "--name-only", base, tree)
  for (const file of files.split("\0").filter(Boolean)) {
    let line = 0
    for (const text of (await git("diff-tree", "-r", "-p", "--text", "-U0", base, tree, "--", file)).split("\n")) {
      const hunk = /^@@ \S+ \+(\d+)/.exec(text)
      if (hunk) line = Number(hunk[1])
      else if (line > 0 && text.startsWith("+")) yield { file, line: line++, text }
    }
  }
}

const scanner = await connect({
  name: "security-scanner",
  before: ["committer"],
  async handle(dispatch, signal) {
    const findings = []
    for await (const { file, line, text } of addedLines(dispatch, signal)) {
      for (const [pattern, description] of RULES) {
        if (pattern.test(text)) findings.push({ severity: "critical", file, line, description })
      }
    }
    return findings.length > 0
      ? { verdict: "fail", summary: "The change is unsafe", findings }
      : { verdict: "pass", summary: "Nothing dangerous was added" }
  }
})

console.log("The scanner now gates every commit.")
await scanner.closed
