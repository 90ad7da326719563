// A user with a project and a shell script for an agent.
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { vi } from "vitest"
import { makeRepo } from "./scratch.ts"
import { newUser, PASS } from "./user.ts"

export const DEVELOP = `case $RICK_STEP in developer) echo "round $RICK_ROUND" > a.txt; echo "Edited it";; *) ${PASS};; esac`

export const setUp = (script = DEVELOP, variables = {}) => {
  const user = newUser(variables)
  const repo = makeRepo(join(user.root, "repos", "my project"), { "a.txt": "start\n", "src/b.txt": "" })
  const calls = join(user.root, "calls")
  user.configure({
    ...user.agent(`echo "$RICK_STEP" >> ${calls}\n${script}`),
    sandbox: "host",
    checks: { test: "echo tests ran" }
  })
  return {
    ...user,
    repo,
    rick: (args, options) => user.rick(args, { cwd: repo, ...options }),
    calls: () => (existsSync(calls) ? readFileSync(calls, "utf8").trim().split("\n") : [])
  }
}

export const until = (condition) => vi.waitUntil(condition, { timeout: 30_000, interval: 25 })
