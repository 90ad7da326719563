import { cpSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { fingerprint, git, makeRepo, writeFiles } from "../support/scratch.ts"
import { approve, bash, claudeUser, read, say, USAGE, write } from "./support/claudeUser.ts"
import { SYSTEM_PATH, tool } from "./support/programs.ts"

/** A script in which only the developer has anything to say. */
const developing =
  (replies) =>
  ({ step }) =>
    step === "developer" ? replies() : [approve]

const repoOf = (user, files = {}) => makeRepo(join(user.root, "repo"), { "README.md": "Hello\n", ...files })
const develop = (user, repo, ...flags) =>
  user.rick("run", "Do the task", "--repo", repo, "--dag", "develop-only", "--json", ...flags)
const eventsOf = async (user, id, type) =>
  (await user.rick("events", id, "--json")).stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter((event) => event.type === type)
    .map((event) => event.payload)

it("takes a real package through a failed review to the commit that passed", async () => {
  const finding = "The error must be a TypeError"
  const source = readFileSync(tool("sample/package/index.js"), "utf8")
  const throwing = (kind) =>
    source.replace("var res = [];", `if (typeof fn !== 'function') throw new ${kind}('fn must be a function');\n    $&`)
  const test = `require('tape')('no callback', function (t) {
    t.throws(function () { require('../')([]) }, /fn must be a function/, 'refuses a missing callback');
    t.end();
});\n`
  const user = await claudeUser(({ prompt, step }) => {
    if (step === "developer" && prompt.includes(finding))
      return [read("index.js"), write("index.js", throwing("TypeError")), say("Commit subject: Refuse a bad callback")]
    if (step === "developer")
      return [
        read("index.js"),
        write("index.js", throwing("Error")),
        write("test/callback.js", test),
        bash("npm test"),
        say("Done")
      ]
    if (step === "qa" || prompt.includes("new TypeError")) return [approve]
    return [say(JSON.stringify({ verdict: "fail", findings: [{ severity: "major", description: finding }] }))]
  })
  cpSync(tool("sample/cache"), join(user.home, ".npm"), { recursive: true })
  writeFiles(user.home, { ".npmrc": "offline=true\n" })
  cpSync(tool("sample/package"), join(user.root, "repo"), { recursive: true })
  const repo = writeFiles(makeRepo(join(user.root, "repo")), { "notes.txt": "Not committed\n" })
  const before = fingerprint(repo)

  const result = await user.rick("run", "Refuse a callback that is not a function", "--repo", repo, "--json")

  expect(result.code, result.stderr).toBe(0)
  const run = result.json()
  expect(run).toMatchObject({ status: "completed", round: 2, branch: "rick/refuse-a-bad-callback" })
  expect(git(repo, "diff", "--name-only", "trunk", run.branch)).toBe("index.js\ntest/callback.js")
  expect(git(repo, "show", `${run.branch}:index.js`)).toBe(throwing("TypeError").trimEnd())
  expect(fingerprint(repo)).toEqual(before)

  const tree = git(repo, "rev-parse", `${run.branch}^{tree}`)
  const verdicts = await eventsOf(user, run.workflow_id, "verdict.rendered")
  const onTree = verdicts.filter((each) => each.tree === tree).map((each) => `${each.persona} ${each.verdict}`)
  expect(onTree.toSorted()).toEqual(["qa pass", "quality-gate pass", "reviewer pass"])
  expect(verdicts.filter((each) => each.verdict === "fail")).toMatchObject([{ persona: "reviewer" }])

  const gate = (await user.rick("logs", run.workflow_id, "quality-gate")).stdout
  expect(gate).toContain("# empty or not")
  expect(gate).toMatch(/^ok \d+ refuses a missing callback$/m)

  const developer = user.callsOf("developer")
  const prompts = developer.filter(({ results }) => results.length === 0).map(({ prompt }) => prompt)
  expect(prompts.map((prompt) => prompt.includes(finding))).toEqual([false, true])
  expect(prompts[1]).not.toContain("# The task")
  expect(developer.at(-1).earlier).toContain("# The task")
  expect(developer[4].results[3]).toEqual({ failed: false, text: expect.stringContaining("# empty or not") })

  const replies = user.calls.length
  expect(run.usage).toMatchObject({
    input: replies * (USAGE.input_tokens + USAGE.cache_creation_input_tokens),
    cached: replies * USAGE.cache_read_input_tokens,
    output: replies * USAGE.output_tokens
  })
  expect(run.usage.usd).toBeGreaterThan(0)
})

describe("permissions", () => {
  const python = {
    "src/sums.py": "def add(a, b):\n    return a + b\n",
    "tests/test_sums.py":
      "import unittest, sums\nclass Sums(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(sums.add(1, 2), 3)\n"
  }
  const running = (commands) =>
    claudeUser(
      developing(() => [write("new.txt", "new\n"), ...commands.map(bash), say("Done")]),
      {
        PATH: `${tool("python/bin")}:${SYSTEM_PATH}`
      }
    )
  /** What the last commands returned. */
  const outcomes = (user, commands) =>
    Object.fromEntries(
      commands.map((command, index) => [
        command,
        user
          .callsOf("developer")
          .at(-1)
          .results.at(index - commands.length)
      ])
    )
  const ran = (text) => ({ failed: false, text: expect.stringContaining(text) })

  it("lets the developer run the detected check, and its runner with other arguments", async () => {
    const commands = [
      "PYTHONPATH=src python3 -m unittest discover -s tests -p '*test*.py'",
      "PYTHONPATH=src python3 -m unittest -v tests/test_sums.py"
    ]
    const user = await running(commands)

    const run = (await develop(user, repoOf(user, python))).json()

    expect(outcomes(user, commands)).toEqual(Object.fromEntries(commands.map((each) => [each, ran("Ran 1 test")])))
    expect(run).toMatchObject({ status: "completed", notes: [] })
  })

  it("lets the developer run compound checks, and reports an unlisted command", async () => {
    const checks = [
      "python3 first.py && python3 second.py",
      "python3 second.py *.md",
      "python3 -c 'print(\"second\")'",
      "python3 third.py *.md | python3 second.py",
      "cd sub && MODE=ci python3 ../second.py 'a && b'"
    ]
    const permitted = ["python3 second.py 2>&1 | tail -5", ...checks]
    const unlisted = ["python3 other.py", "python3 first.py && python3 other.py", "python3 third.py other.txt"]
    const user = await running([...unlisted, ...permitted])
    user.configure({ checks: Object.fromEntries(checks.map((check, index) => [`check${index}`, check])) })
    const repo = repoOf(user, {
      "first.py": "print('first')",
      "second.py": "print('second')",
      "third.py": "",
      "sub/file": "",
      "other.py": "open('other-ran', 'w')"
    })

    const run = (await develop(user, repo)).json()

    expect(outcomes(user, permitted)).toEqual(Object.fromEntries(permitted.map((each) => [each, ran("second")])))
    expect(run.notes).toEqual([expect.stringContaining(`Agents were denied: ${unlisted.join("; ")}.`)])
    expect(git(repo, "diff", "--name-only", "trunk", run.tree)).toBe("new.txt")
  })
})
