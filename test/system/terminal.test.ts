// `rick run` as a person sees it, in tmux.
import { execFileSync } from "node:child_process"
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it, onTestFinished } from "vitest"
import { makeRepo, writeFiles } from "../support/scratch.ts"
import { binary, newUser, PASS } from "../support/user.ts"
import { program, SYSTEM_PATH } from "./support/programs.ts"

const OFFER = "Run checks without a sandbox from now on?"

/** A user at a shell in their repository, whose developer runs the script `edit`. */
const atTerminal = (edit) => {
  const user = newUser({ LANG: "C.UTF-8" })
  user.env.PATH = `${user.home}/bin:${SYSTEM_PATH}`
  writeFiles(user.home, { "bin/rick": `#!/bin/sh\nexec "${process.execPath}" "${binary}" "$@"\n` })
  const agent = user.agent(`if [ "$RICK_STEP" = developer ]; then ${edit}; else ${PASS}; fi`)
  writeFiles(user.home, {
    ".config/rick/config.yaml": `# My settings\nbackend: script\nbackends: ${JSON.stringify(agent.backends)}\n`
  })
  const repo = makeRepo(join(user.root, "repo"), { Makefile: "test:\n\ttest -f new.txt\n" })

  const tmux = (...args) =>
    execFileSync(program("tmux"), ["-S", join(user.root, "tmux"), ...args], { env: user.env, encoding: "utf8" })
  tmux("-f", "/dev/null", "new-session", "-d", "-x", "120", "-y", "50", "-c", repo, "/bin/sh")
  onTestFinished(() => void tmux("kill-session"))

  const screen = () => tmux("capture-pane", "-p", "-J")
  return {
    ...user,
    screen,
    press: (key) => tmux("send-keys", key),
    startRun: () => tmux("send-keys", 'rick run "Add a file"; echo "exit $?"', "Enter"),
    sees: (pattern) => expect.poll(screen, { timeout: 60_000 }).toMatch(pattern),
    config: () => readFileSync(join(user.home, ".config/rick/config.yaml"), "utf8")
  }
}

it("shows what the agent is doing, and ends with the branch, the diffstat and what to do next", async () => {
  const user = atTerminal("echo Writing the file >&2; until [ -e $0.go ]; do sleep 0.1; done; echo new > new.txt")

  user.startRun()
  await user.sees(/▸ developer +[\d.]+s +Writing the file/)
  writeFiles(user.root, { "agent.sh.go": "" })
  await user.sees("exit 0")

  const screen = user.screen()
  expect(screen).not.toContain("▸")
  expect(screen.match(/✓ developer/g)).toHaveLength(1)
  expect(screen).toMatch(/Commit \w+ on branch rick\/add-a-file/)
  expect(screen).toMatch(/new\.txt \| 1 \+\s+1 file changed/)
  expect(screen).toMatch(/Next:\s+rick diff \w+ .*\s+git merge rick\/add-a-file/)
})

describe("when no sandbox works", () => {
  const offered = async () => {
    const user = atTerminal("touch ~/started; echo new > new.txt")
    writeFiles(user.home, { "bin/bwrap": "#!/bin/sh\necho 'bwrap: No permissions' >&2\nexit 1\n" })
    const before = user.config()
    user.startRun()
    await user.sees(OFFER)
    return { user, before }
  }

  it("saves `sandbox: host` and goes on if the user agrees", async () => {
    const { user } = await offered()

    user.press("y")

    await user.sees("exit 0")
    expect(user.screen()).toContain("✓ quality-gate")
    expect(user.config()).toMatch(/^# My settings\n.*^sandbox: host$/ms)
  })

  it("does not ask someone who chose a container", async () => {
    const user = atTerminal("true")
    writeFiles(user.home, { ".config/rick/config.yaml": `${user.config()}sandbox: container\n` })

    user.startRun()

    await user.sees("exit 2")
    expect(user.screen()).toContain("no image is set")
    expect(user.screen()).not.toContain(OFFER)
  })

  it("does not ask again after a no", async () => {
    const { before, user } = await offered()

    user.press("n")
    await user.sees("exit 2")
    user.startRun()
    await user.sees(/exit 2.*exit 2/s)

    expect(user.screen().split("exit 2")[1]).toContain("bwrap: No permissions")
    expect(user.screen().split("exit 2")[1]).not.toContain(OFFER)
    expect(user.config()).toBe(before)
    expect(existsSync(join(user.home, "started"))).toBe(false)
  })
})

it("asks which models to use at the first `rick init`, though a run has made the memory", async () => {
  const user = atTerminal("true")
  writeFiles(user.root, { "repo/.simple-rick/.gitignore": "*\n", "repo/.simple-rick/runs-only": "" })
  user.press("rick init --memory-only --agent claude\n")
  await user.sees("Which models should memory use?")
})
