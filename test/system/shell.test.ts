// The command line among other programs: pipes, plain terminals, and a shell that completes.
import { execFileSync, spawnSync } from "node:child_process"
import { join } from "node:path"
import { expect, it } from "vitest"
import { setUp } from "../support/cliUser.ts"
import { writeFiles } from "../support/scratch.ts"
import { binary, newUser } from "../support/user.ts"

const RICK = `"${process.execPath}" "${binary}"`
const ESCAPE = "\x1b"

it("colours and redraws only on a terminal that wants it, and ends quietly when a pipe closes", async () => {
  const user = setUp()
  const onTerminal = (line, env) =>
    execFileSync("script", ["-qec", `${RICK} ${line}`, "/dev/null"], {
      cwd: user.repo,
      env: { ...user.env, TERM: "xterm-256color", ...env },
      encoding: "utf8"
    })
  const dumb = onTerminal("run Edit --dag develop-only", { TERM: "dumb" })
  expect(dumb).toContain("✓ developer")
  expect(dumb).not.toContain(ESCAPE)
  expect(onTerminal("--help")).toContain(ESCAPE)
  expect(onTerminal("--help", { TERM: "dumb" })).not.toContain(ESCAPE)

  const [id] = /(?<=Run )\w+/.exec(dumb)
  expect(onTerminal(`status ${id}`)).toContain(ESCAPE)
  expect(onTerminal(`status ${id}`, { NO_COLOR: "1" })).not.toContain(ESCAPE)
  const piped = await user.rick(["wait", id], { env: { TERM: "xterm-256color" } })
  expect(piped.stderr).toContain("✓ developer")
  expect(piped.stdout + piped.stderr).not.toContain(ESCAPE)

  const events = user.start(["events", id])
  events.child.stdout.destroy()
  const wait = user.start(["wait", id])
  wait.child.stderr.destroy()
  expect(await events.done).toMatchObject({ code: 0, stderr: "" })
  expect((await wait.done).code).toBe(0)

  const full = spawnSync("sh", ["-c", `${RICK} events ${id} > /dev/full`], { env: user.env, encoding: "utf8" })
  expect(full).toMatchObject({ status: 1, stderr: expect.stringMatching(/^Cannot write the output.*\n$/) })
})

it("completes commands, flags, choices and paths in bash", async () => {
  const user = newUser()
  writeFiles(user.root, { "rick.bash": (await user.rick(["completions", "bash"])).stdout, "flow.yaml": "" })
  const complete = (line) =>
    execFileSync(
      "bash",
      [
        "-c",
        `source ${join(user.root, "rick.bash")}; COMP_LINE=$1; COMP_POINT=\${#1}; COMP_WORDS=($1)
         COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _rick rick "\${COMP_WORDS[-1]}" 2>/dev/null; echo "\${COMPREPLY[*]}"`,
        "bash",
        line
      ],
      { cwd: user.root, env: user.env, encoding: "utf8" }
    ).trim()

  expect(complete("rick doc")).toBe("doctor")
  expect(complete("rick help doc")).toBe("doctor")
  expect(complete("rick memory lessons ret")).toBe("retire")
  expect(complete("rick run --dr")).toBe("--dry-run")
  expect(complete("rick init --agent cod")).toBe("codex")
  expect(complete("rick workflows validate fl")).toBe("flow.yaml")
  expect(complete("rick run --repo ho")).toMatch(/^home\/?$/)
})
