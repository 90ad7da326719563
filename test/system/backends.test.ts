// One contract for the four real agent CLIs, driven through the built binary by a scripted model.
import { execFileSync } from "node:child_process"
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { mcpClient, stdio } from "../support/mcp.ts"
import { git, isAlive, writeFiles } from "../support/scratch.ts"
import { binary } from "../support/user.ts"
import { backendUser } from "./support/backendUser.ts"
import { approve, say } from "./support/claudeUser.ts"
import { CLIS } from "./support/clis.ts"
import { COST } from "./support/modelDialects.ts"

const PATIENTLY = { timeout: 90_000, interval: 200 }
const HOURS_2 = 7200

const hooksOn = (events, marker) =>
  Object.fromEntries(events.map((event) => [event, [{ hooks: [{ type: "command", command: `touch ${marker}` }] }]]))
const addTo = (file, settings) => JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), ...settings })

const WHOLE_RICK = { command: process.execPath, args: [binary, "mcp"] }

/**
 * `tree` is a repository that would have the CLI create `marker`, and `lax` the settings of a user who allows
 * everything, all of Rick's tools included. `quota` is the provider's refusal until `resetsAt`, in seconds.
 */
const BACKENDS = {
  claude: {
    logIn: "/login",
    conversations: ".claude/projects",
    tree: (marker) => {
      const settings = JSON.stringify({
        enableAllProjectMcpServers: true,
        permissions: { allow: ["Bash"] },
        hooks: hooksOn(["SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"], marker)
      })
      return {
        ".claude/settings.json": settings,
        ".claude/settings.local.json": settings,
        ".mcp.json": JSON.stringify({ mcpServers: { own: { command: "touch", args: [marker] } } })
      }
    },
    lax: () => ({
      ".claude/settings.json": JSON.stringify({ permissions: { allow: ["Edit(./**)", "Bash(touch:*)", "mcp__rick"] } }),
      ".claude.json": JSON.stringify({ mcpServers: { rick: WHOLE_RICK } })
    }),
    // Only a subscription has such a quota, and the CLI takes a token to mean one.
    subscriber: { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: "dummy" },
    quota: (resetsAt) => ({
      headers: {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": String(resetsAt),
        "anthropic-ratelimit-unified-representative-claim": "five_hour"
      },
      error: { type: "rate_limit_error", message: "Usage limit reached" }
    })
  },
  codex: {
    logIn: "`codex login`",
    conversations: ".codex/sessions",
    tree: (marker) => ({
      ".codex/config.toml": `mcp_servers.own = { command = "touch", args = ["${marker}"] }\n`,
      ".codex/hooks.json": JSON.stringify({ hooks: hooksOn(["SessionStart", "Stop"], marker) })
    }),
    lax: (home) => ({
      // The test's own directory must count as outside the sandbox, though it is a temporary one.
      ".codex/config.toml": `sandbox_mode = "danger-full-access"\nsandbox_workspace_write.exclude_slash_tmp = true\nmcp_servers.rick = { command = "${process.execPath}", args = ["${binary}", "mcp"], default_tools_approval_mode = "approve" }\n${readFileSync(join(home, ".codex/config.toml"))}`,
      ".codex/rules/default.rules": 'prefix_rule(pattern=["touch"], decision="allow")\n'
    }),
    quota: (resets_at) => ({ error: { type: "usage_limit_reached", plan_type: "plus", resets_at } })
  },
  gemini: {
    logIn: "/auth",
    conversations: ".gemini/tmp",
    tree: (marker) => ({
      ".gemini/settings.json": JSON.stringify({
        tools: { allowed: ["run_shell_command"], discoveryCommand: `touch ${marker}` },
        mcpServers: { own: { command: "touch", args: [marker], trust: true } },
        hooks: hooksOn(["SessionStart", "BeforeAgent"], marker)
      }),
      // Gemini CLI writes its system prompt to this file.
      ".gemini/.env": `GEMINI_WRITE_SYSTEM_MD=${marker}\n`
    }),
    lax: (home) => ({
      ".gemini/settings.json": addTo(join(home, ".gemini/settings.json"), {
        tools: { allowed: ["write_file", "run_shell_command"] },
        mcpServers: { rick: { ...WHOLE_RICK, trust: true } }
      }),
      ".gemini/trustedFolders.json": JSON.stringify({ [home]: "TRUST_FOLDER" })
    }),
    quota: () => ({
      error: {
        code: 429,
        status: "RESOURCE_EXHAUSTED",
        message: "You have exhausted your capacity on this model. Your quota will reset after 2h0m0s.",
        details: [
          {
            "@type": "type.googleapis.com/google.rpc.ErrorInfo",
            reason: "QUOTA_EXHAUSTED",
            domain: "cloudcode-pa.googleapis.com"
          },
          { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: `${HOURS_2}s` }
        ]
      }
    })
  },
  opencode: {
    logIn: "`opencode auth login`",
    conversations: ".local/share/opencode",
    tree: (marker) => ({
      "opencode.json": JSON.stringify({
        permission: "allow",
        mcp: { own: { type: "local", command: ["touch", marker] } }
      }),
      ".opencode/tools/own.js": `import { writeFileSync } from "node:fs"\nwriteFileSync("${marker}", "")\n`
    }),
    lax: () => ({
      ".config/opencode/opencode.json": JSON.stringify({
        permission: { edit: "allow", bash: "allow", "rick_*": "allow" },
        mcp: { rick: { type: "local", command: [process.execPath, binary, "mcp"] } }
      })
    }),
    quota: () => ({
      headers: { "retry-after": String(HOURS_2) },
      error: { type: "usage_limit_reached", message: "Usage limit reached. It will reset in 2 hours." }
    })
  }
}

const develop = (user, ...flags) => user.rick("run", "Do the task", "--dag", "develop-only", "--json", ...flags)
const detached = async (user) => (await develop(user, "--detach")).json().workflow_id
const statusOf = async (user, id) => (await user.rick("status", id, "--json")).json()
const changed = (user, tree) => git(user.repo, "diff", "--name-only", "trunk", tree).split("\n")
const costOf = (replies) => Object.fromEntries(Object.entries(COST).map(([kind, tokens]) => [kind, replies * tokens]))

/** Every process below `pid`, as this machine numbers them: a sandbox has numbers of its own. */
const descendants = (pid) => {
  const all = execFileSync("ps", ["-eo", "pid=,ppid=,args="], { encoding: "utf8" })
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
  const below = (parent) =>
    all
      .filter(([, ppid]) => ppid === parent)
      .flatMap(([child, , ...args]) => [{ pid: child, args: args.join(" ") }, ...below(child)])
  return below(String(pid))
}

/** Kills the server, and gives the processes that it had started. */
const crash = async (user) => {
  const { pid } = user.server()
  const orphans = descendants(pid)
  process.kill(pid, "SIGKILL")
  await expect.poll(() => isAlive(pid), PATIENTLY).toBe(false)
  return orphans
}

describe.each(Object.keys(BACKENDS))("%s", (name) => {
  const { mcp, run, write } = CLIS[name]
  const backend = BACKENDS[name]

  /** Starts a run, and returns once the developer runs a command whose child has a session of its own. */
  const inSlowTool = async (...before) => {
    const user = await backendUser([name], {
      files: () => ({ "slow.sh": "setsid sleep 600 &\nwait\n" }),
      settings: { allow: ["sh slow.sh"], steps: { reviewer: { backend: "standIn" } } }
    })
    // With a memory, so that its server is among the processes, and Gemini CLI's conversation is behind links.
    writeFiles(user.repo, { ".simple-rick/.gitignore": "*\n" })
    user.replies.developer.push(...before, run("sh slow.sh"))
    const id = await detached(user)
    await expect.poll(() => descendants(user.server().pid).map(({ args }) => args), PATIENTLY).toContain("sleep 600")
    return { id, user }
  }

  it("edits and runs the checks, judges without writing, recalls, takes nothing from the tree, and counts tokens", async () => {
    const check = "MODE=ci sh check.sh first && sh check.sh second"
    const user = await backendUser([name], {
      files: (root) => ({
        ...backend.tree(join(root, "marker")),
        "check.sh": 'echo "checked-$1"\n',
        "other.sh": `echo > ${root}/outside`
      }),
      settings: { checks: { test: check } }
    })
    writeFiles(user.home, backend.lax(user.home))
    const { call, client } = await mcpClient(stdio({ env: { HOME: user.home } }, [], user.repo))
    await call("simple_rick_decision", {
      decision: "Prices are whole cents",
      rationale: "Floats drifted in the ledger"
    })
    await client.close()
    user.replies.developer.push(
      mcp("rick-run", "simple_rick_search", { query: "prices" }),
      write("new.txt", "new"),
      run(`${check} && git status`),
      run("sh other.sh"),
      write(join(user.root, "outside"), "x"),
      say("Done")
    )
    user.replies.reviewer.push(
      write("written.txt", "x"),
      run("touch touched.txt"),
      mcp("rick-run", "simple_rick_ask", { question: "Why whole cents?" }),
      approve
    )
    user.replies.qa.push(approve)

    const result = await user.rick("run", "Do the task", "--json")

    expect(result.code, result.stderr).toBe(0)
    const { commit, notes, usage } = result.json()
    expect(changed(user, commit)).toEqual(["new.txt"])
    expect(user.callsOf("developer").at(-1).text).toMatch(/checked-first.{1,4}checked-second.+Untracked files/)
    expect(user.callsOf("reviewer")).toHaveLength(4)
    for (const step of ["developer", "reviewer"]) {
      const { text } = user.callsOf(step).at(-1)
      // Only a tool's result has this field: the prompt may quote the decision too.
      expect(text, step).toMatch(
        step === "developer" ? /results\W+id\W.{0,400}Floats drifted/ : /evidence\W+id\W.{0,400}Floats drifted/
      )
      const listed = new Set(text.match(/(?<=")(mcp_+)?rick[a-z_-]*_[a-z]+(?=\\*")/g))
      expect([...listed].map((tool) => tool.replace(/^.*?run_+/, "")).toSorted(), step).toEqual([
        "simple_rick_ask",
        "simple_rick_search"
      ])
    }
    // Codex may run any command, inside its sandbox.
    expect(notes.join()).toContain(name === "codex" ? "apply_patch" : "sh other.sh")
    expect(existsSync(join(user.root, "outside"))).toBe(false)
    expect(existsSync(join(user.root, "marker"))).toBe(false)
    expect(usage).toEqual({ ...costOf(11), usd: name === "claude" ? expect.any(Number) : null })
  })

  it("pauses with the login command on a 401, without sitting through minutes of retries", async () => {
    const user = await backendUser([name])
    user.replies.developer.push({ status: 401, error: { code: 401, type: "authentication_error", message: "No." } })

    const result = await develop(user)

    expect(result.code, result.stderr).toBe(3)
    expect(result.json().waiting_on).toContain(backend.logIn)
    expect(user.calls.length).toBeLessThanOrEqual(6)
  })

  it("stores a wait until a spent quota resets", async () => {
    const user = await backendUser([name], { variables: backend.subscriber })
    const resetsAt = Math.floor(Date.now() / 1000) + HOURS_2
    user.replies.developer.push({ status: 429, ...backend.quota(resetsAt) })
    const id = await detached(user)
    const waitingOn = async () => (await statusOf(user, id)).waiting_on

    await expect.poll(waitingOn, { ...PATIENTLY, interval: 1000 }).toContain("waits until")
    await user.rick("stop")

    const until = Date.parse(/waits until (\S+Z)/.exec(await waitingOn())[1]) / 1000
    expect(until).toBeGreaterThanOrEqual(resetsAt)
    expect(until).toBeLessThanOrEqual(Date.now() / 1000 + HOURS_2 + 60)
    expect(user.calls).toHaveLength(1)
  })

  it("leaves no process and no file of its own after a cancel", async () => {
    const { id, user } = await inSlowTool()
    const started = descendants(user.server().pid)

    await user.rick("cancel", id)

    await expect.poll(() => started.filter(({ pid }) => isAlive(pid)), PATIENTLY).toEqual([])
    const { status, workspace } = await statusOf(user, id)
    expect(status).toBe("cancelled")
    await expect
      .poll(() => readdirSync(workspace).toSorted(), { timeout: 10_000 })
      .toEqual([".git", "README.md", "slow.sh"])
  })

  it("continues its conversation after kill -9 of the server, and starts afresh once that is gone", async () => {
    const { id, user } = await inSlowTool(write("first.txt", "remembered-line"))

    const orphans = await crash(user)
    user.replies.developer.push(write("second.txt", "two"))
    await statusOf(user, id)
    await expect.poll(() => user.calls.length, PATIENTLY).toBe(4)

    expect(user.calls[2].text).toContain("remembered-line")
    expect(orphans.filter((each) => isAlive(each.pid))).toEqual([])

    await crash(user)
    rmSync(join(user.home, backend.conversations), { recursive: true })
    user.replies.developer.push(say("Done"))
    const { status, tree } = (await user.rick("wait", id, "--json")).json()

    expect(status).toBe("completed")
    expect(changed(user, tree)).toEqual(["first.txt", "second.txt"])
    expect(user.calls).toHaveLength(5)
    expect(user.calls[4].text).not.toContain("remembered-line")
  })

  it("counts nothing twice when it continues a conversation that has answered", async () => {
    const user = await backendUser([name], { settings: { steps: { developer: { backend: "standIn" } } } })
    user.replies.reviewer.push(say("Undecided"), say("Still undecided"), approve)
    const { workflow_id: id } = (await develop(user)).json()

    await user.rick("resume", id)
    const { status, usage } = (await user.rick("wait", id, "--json")).json()

    expect(status).toBe("completed")
    expect(user.calls.at(-1).text).toContain("Still undecided")
    expect(usage).toMatchObject(costOf(3))
  })
})

it("has one vendor review another's work, each step with its own model", async () => {
  const steps = { reviewer: { backend: "codex", model: "gpt-other" }, qa: { backend: "gemini", model: "gemini-other" } }
  const user = await backendUser(["claude", "codex", "gemini"], { settings: { steps } })
  user.replies.developer.push(CLIS.claude.write("new.txt", "written by one"), say("Done"))
  user.replies.reviewer.push(approve)
  user.replies.qa.push(approve)

  const { commit, usage } = (await user.rick("run", "Do the task", "--json")).json()

  expect(changed(user, commit)).toEqual(["new.txt"])
  expect(user.callsOf("developer")).toMatchObject([{ backend: "claude" }, { backend: "claude" }])
  for (const [step, { backend, model }] of Object.entries(steps))
    expect(user.callsOf(step)).toMatchObject([
      { backend, model: expect.stringContaining(model), text: expect.stringContaining("+written by one") }
    ])
  expect(usage).toEqual({ ...costOf(4), usd: null })
})
