/** Rick's own time in a `workspace-dev` run: the agents and the check return at once. */
import assert from "node:assert/strict"
import { randomUUID } from "node:crypto"
import { readdirSync } from "node:fs"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import type { RunStatus } from "../../src/domain/run/status.ts"
import { interleave, median, millis, type Row } from "../suite.ts"
import { asUser, type User, writeFile } from "./user.ts"

const AGENT = `cat > /dev/null
if [ "$RICK_STEP" = developer ]; then echo "// changed" >> src/0/0.js; echo Done; else echo '{"verdict":"pass"}'; fi`

const FILES_PER_DIRECTORY = 100

const makeRepo = async (user: User, files: number): Promise<string> => {
  const repo = join(user.home, `repo-${files}`)
  for (let n = 0; n < files; n++) {
    writeFile(join(repo, `src/${Math.floor(n / FILES_PER_DIRECTORY)}/${n}.js`), `export const value = ${n}\n`)
  }
  // Packed, as a clone is.
  await user.exec("git", ["init", "--quiet"], repo)
  await user.exec("git", ["-c", "core.bigFileThreshold=1", "add", "."], repo)
  await user.exec("git", ["commit", "--quiet", "--message=Start"], repo)
  return repo
}

const measure = async (user: User, files: number, passes: number): Promise<Pick<Row, "rick" | "beside">> => {
  const repo = await makeRepo(user, files)
  const times = await interleave(passes, {
    git: () => millis(() => user.exec("git", ["worktree", "add", "--detach", join(user.home, randomUUID())], repo)),
    rick: async () => {
      const time = await millis(async () => {
        const run: RunStatus = JSON.parse(await user.rick(["run", "Change a file", "--json"], repo))
        assert.ok(run.commit)
      })
      // The clean-up that follows a run would slow whoever is measured next.
      while (readdirSync(join(user.home, "state/workspaces")).length > 0) await sleep(50)
      return time
    }
  })
  return { rick: median(times("rick")), beside: { name: "git worktree add", value: median(times("git")) } }
}

export const overhead = (): Promise<ReadonlyArray<Row>> =>
  asUser(AGENT, { checks: { test: "true" }, sandbox: "host" }, async (user) => [
    { measure: "`rick run` on 20 files, ms", ...(await measure(user, 20, 7)), target: ["rick", "≤", 1000] },
    { measure: "`rick run` on 50,000 files, ms", ...(await measure(user, 50_000, 3)), target: ["ratio", "≤", 2.5] }
  ])
