import { join } from "node:path"
import { expect, it } from "vitest"
import { makeRepo } from "../support/scratch.ts"
import { newUser, PASS } from "../support/user.ts"

it("reports on a repository's runs from any of its directories", async () => {
  const user = newUser()
  const repo = makeRepo(join(user.root, "repo"), { "src/a.txt": "a\n" })
  const fail = `echo '{"verdict":"fail","findings":[{"severity":"major","description":"The change has no test"}]}'`
  user.configure(
    user.agent(
      `case $RICK_STEP$RICK_ROUND in developer*) echo $RICK_ROUND > new.txt;; reviewer1) ${fail};; *) ${PASS};; esac`
    )
  )
  expect((await user.rick(["stats"])).stdout).toBe("No run has ended yet.\n")
  await Promise.all(["One", "Two"].map((task) => user.rick(["run", task, "--dag", "develop-only"], { cwd: repo })))

  const { stdout } = await user.rick(["stats", "--repo", ".", "--since", "1d"], { cwd: join(repo, "src") })

  for (const name of ["All", "develop-only", "script"])
    expect(stdout).toMatch(new RegExp(`^${name} +2 +2 +0% \\(0/2\\) +2\\.0 +\\S+s +unknown$`, "m"))
  expect(stdout).toMatch(/^2 +reviewer +The change has no test$/m)
  expect((await user.rick(["stats", "--json"])).json().total).toMatchObject({ runs: 2, usd_per_run: null })
  expect(await user.rick(["stats", "--since", "soon"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("30d")
  })
})
