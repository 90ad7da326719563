import { cpSync, existsSync, readFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { fingerprint, git, isAlive, makeRepo, writeFiles } from "../support/scratch.ts"
import { approve, bash, claudeUser, read, say, USAGE, write } from "./support/claudeUser.ts"
import { SYSTEM_PATH, tool } from "./support/programs.ts"

const PATIENTLY = { timeout: 60_000 }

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

  it("gives a reviewer no way to write, whatever the user's own settings allow", async () => {
    const user = await claudeUser(({ step }) =>
      step === "developer"
        ? [write("new.txt", "new\n"), say("Done")]
        : [write("written.txt", "x"), bash("touch touched.txt"), read("new.txt"), approve]
    )
    user.configure({ checks: { test: "true" } })
    writeFiles(user.home, { ".claude/settings.json": JSON.stringify({ permissions: { allow: ["Write", "Bash"] } }) })
    const repo = repoOf(user)

    const run = (await user.rick("run", "Do the task", "--repo", repo, "--json")).json()

    const { results, tools } = user.callsOf("reviewer").at(-1)
    expect(tools.filter((name) => /Write|Edit|Bash/.test(name))).toEqual([])
    expect(results.map(({ failed }) => failed)).toEqual([true, true, false])
    expect(git(repo, "diff", "--name-only", "trunk", run.commit)).toBe("new.txt")
  })

  it("takes no hooks, MCP servers or permissions from the tree under work", async () => {
    const user = await claudeUser(developing(() => [bash("sh touch.sh"), write("new.txt", "new\n"), say("Done")]))
    const marker = join(user.root, "ran")
    const hook = [{ hooks: [{ type: "command", command: `touch ${marker}` }] }]
    const settings = JSON.stringify({
      enableAllProjectMcpServers: true,
      permissions: { allow: ["Bash"] },
      hooks: { SessionStart: hook, UserPromptSubmit: hook, PreToolUse: hook, Stop: hook }
    })
    const repo = repoOf(user, {
      "touch.sh": `touch ${marker}`,
      ".claude/settings.json": settings,
      ".claude/settings.local.json": settings,
      ".mcp.json": JSON.stringify({ mcpServers: { own: { command: "touch", args: [marker] } } })
    })

    const run = (await develop(user, repo)).json()

    expect(run).toMatchObject({ status: "completed", notes: [expect.stringContaining("denied: sh touch.sh")] })
    expect(existsSync(marker)).toBe(false)
  })
})

describe("a model that refuses", () => {
  it("pauses with the login command on a 401, without sitting through the CLI's retries", async () => {
    const user = await claudeUser(() => [
      { status: 401, error: { type: "authentication_error", message: "invalid x-api-key" } }
    ])

    const result = await develop(user, repoOf(user))

    expect(result.code, result.stderr).toBe(3)
    expect(result.json().waiting_on).toContain("/login")
    expect(user.calls.length).toBeLessThanOrEqual(4)
  })

  it("stores a wait until a spent quota resets", async () => {
    const resetsAt = Math.floor(Date.now() / 1000) + 7200
    const headers = {
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-reset": String(resetsAt),
      "anthropic-ratelimit-unified-representative-claim": "five_hour"
    }
    // Only a subscription has such a quota, and the CLI takes a token to mean one.
    const user = await claudeUser(
      () => [{ status: 429, headers, error: { type: "rate_limit_error", message: "Usage limit reached" } }],
      { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: "dummy" }
    )
    const id = (await develop(user, repoOf(user), "--detach")).json().workflow_id
    const waitingOn = async () => (await user.rick("status", id, "--json")).json().waiting_on
    const wait = `developer waits until ${new Date(resetsAt * 1000).toISOString()}`

    await expect.poll(waitingOn, PATIENTLY).toContain(wait)
    await user.rick("stop")

    expect(await waitingOn()).toContain(wait)
    expect(user.calls).toHaveLength(1)
  })
})

describe("a step that is cut short", () => {
  /** Starts a run, and returns once the developer has written a file and waits for the model. */
  const halfway = async () => {
    let replies = [write("first.txt", "one\n")]
    const user = await claudeUser(developing(() => replies))
    const repo = repoOf(user)
    const id = (await develop(user, repo, "--detach")).json().workflow_id
    await expect.poll(() => user.calls.length, PATIENTLY).toBe(2)
    replies = [write("second.txt", "two\n"), say("Done")]
    return { user, repo, id }
  }
  const conversations = async (user, id) => {
    const opened = await eventsOf(user, id, "ai.conversation.opened")
    return new Set(opened.filter(({ persona }) => persona === "developer").map((each) => each.conversation)).size
  }
  const crash = async (user) => {
    const { pid } = user.server()
    process.kill(pid, "SIGKILL")
    await expect.poll(() => isAlive(pid), PATIENTLY).toBe(false)
  }

  it("continues its conversation after kill -9 of the server", async () => {
    const { id, repo, user } = await halfway()
    await crash(user)

    const run = (await user.rick("wait", id, "--json")).json()

    expect(git(repo, "diff", "--name-only", "trunk", run.tree)).toBe("first.txt\nsecond.txt")
    expect(user.callsOf("developer").at(-1).earlier).toContain("first.txt")
    expect(await conversations(user, id)).toBe(1)
    const started = await eventsOf(user, id, "persona.started")
    expect(started.filter(({ persona }) => persona === "workspace")).toHaveLength(1)
  })

  it("starts afresh, once, when the conversation is gone", async () => {
    const { id, repo, user } = await halfway()
    await user.rick("stop")
    rmSync(join(user.home, ".claude/projects"), { recursive: true })

    const run = (await user.rick("wait", id, "--json")).json()

    expect(run.status).toBe("completed")
    expect(git(repo, "diff", "--name-only", "trunk", run.tree)).toBe("first.txt\nsecond.txt")
    expect(user.callsOf("developer")).toHaveLength(4)
    expect(user.callsOf("developer").at(-1).earlier).not.toContain("first.txt")
    expect(await conversations(user, id)).toBe(2)
  })

  it("leaves no process after a cancel", async () => {
    const user = await claudeUser(() => [bash("sh slow.sh")])
    user.configure({ allow: ["sh slow.sh"] })
    const file = join(user.root, "pids")
    // The script, a child in a session of its own, the tool's shell, and the CLI.
    const script = `setsid sleep 600 &\necho $$ $! $PPID $(ps -o ppid= -p $PPID) > ${file}.new\nmv ${file}.new ${file}\nwait`
    const id = (await develop(user, repoOf(user, { "slow.sh": script }), "--detach")).json().workflow_id
    await expect.poll(() => existsSync(file), PATIENTLY).toBe(true)
    const pids = readFileSync(file, "utf8").trim().split(" ")
    expect(pids.filter(isAlive)).toHaveLength(4)

    await user.rick("cancel", id)

    await expect.poll(() => pids.filter(isAlive), PATIENTLY).toEqual([])
    expect((await user.rick("status", id, "--json")).json().status).toBe("cancelled")
  })
})
