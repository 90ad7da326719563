import { execFile } from "node:child_process"
import { cpSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { promisify } from "node:util"
import { expect, it } from "vitest"
import { git, makeRepo, packageDir } from "../support/scratch.ts"
import { newUser, PASS } from "../support/user.ts"
import { nodeOf } from "./support/programs.ts"

const example = (path) => join(packageDir, "examples", path)
const exec = promisify(execFile)

it("runs the custom workflow with its persona", async () => {
  const user = newUser()
  const cwd = makeRepo(join(user.root, "project"))
  cpSync(example("custom-workflow"), cwd, { recursive: true })
  user.configure(
    user.agent(`cat > ${user.root}/$RICK_STEP; [ $RICK_STEP = developer ] && echo Setup > README; ${PASS}`)
  )
  const rick = async (...args) => (await user.rick([...args, "--json"], { cwd })).json()

  const { status, workflow_id } = await rick("run", "--dag", "docs-dev", "Explain the setup")
  expect(status).toBe("paused")
  expect(readFileSync(join(user.root, "style"), "utf8")).toContain("You review documentation")
  await rick("approve", workflow_id)
  expect(git(cwd, "show", `${(await rick("wait", workflow_id)).commit}:README`)).toBe("Setup")
})

it("runs the embedded program on the oldest Node, with no warning, and keeps its runs", async () => {
  const { env, root } = newUser()
  const release = (version) => exec(nodeOf(22), [example("embedded/main.ts"), version], { cwd: root, env })
  expect(await release("1.4.0")).toEqual({ stdout: "Version 1.4.0 is out.\ncompleted\nRuns so far: 1\n", stderr: "" })
  expect((await release("soon")).stdout).toMatch(/"soon" is not a version.*\nRuns so far: 2/)
})

it("passes the test with a fake backend", async () => {
  const options = { cwd: example("fake-backend"), env: newUser().env }
  expect((await exec(process.execPath, ["--test", "--test-reporter=tap"], options)).stdout).toContain("# pass 1")
})

it("tells a program on an old Node what it needs", async () => {
  const running = exec(nodeOf(18), ["--input-type=module", "-e", 'import { Rick } from "rick"'], { cwd: packageDir })
  await expect(running).rejects.toThrow(/needs Node 22\.19 or later, and this is 18\./)
})
