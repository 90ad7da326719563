/** What agents are sent in `workspace-dev` runs of three rounds. The project and its changes are Rick's own files. */
import { Effect, Layer } from "effect"
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import { cpSync, readFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { engine } from "../../src/app/engine.ts"
import * as ScriptedBackends from "../../src/layers/agent/ScriptedBackends.ts"
import type { AgentRequest } from "../../src/services/agent/Backends.ts"
import { Workflows } from "../../src/services/run/Workflows.ts"
import { Environment } from "../../src/services/system/Environment.ts"
import { REPORT } from "../engine/workload.ts"
import { inScratch } from "../suite.ts"
import { writeFile } from "../user/user.ts"

const packageDir = join(import.meta.dirname, "../..")

export const ROUNDS = 3

/** Each task's files are missing from the project, and the developer writes them. */
const TASKS = [
  {
    prompt:
      "Read a judge's verdict out of its answer. It is the last JSON object with a `verdict` key, fenced or bare. " +
      "An example that the judge quotes must not count, and an answer that was cut off has no verdict. Add tests.",
    files: [
      "src/domain/review/readVerdict.ts",
      "src/domain/review/lastObject.ts",
      "test/domain/review/readVerdict.test.ts"
    ]
  },
  {
    prompt: "Layer an epic's tickets into waves by what blocks what. A cycle is an error that names its tickets.",
    files: ["src/domain/tracker/waves.ts"]
  }
] as const
type Task = (typeof TASKS)[number]

const FINDINGS = [
  "An answer with Windows line endings is not read, because the fence is matched with `\\n` alone. A judge on such a machine would pause every run. Accept `\\r\\n` as well.",
  "The scan starts again at each opening brace, so an answer with 100,000 of them takes minutes and holds up the server. Walk the text once, and keep a stack.",
  "No test has two objects in one answer, so taking the first in place of the last would pass. Add a case in which a failing verdict follows a quoted pass."
]

/** Each round restores more of the original: the first leaves out every 20th line, and the last none. */
const draftOf = (file: string, round: number): string =>
  readFileSync(join(packageDir, file), "utf8")
    .split("\n")
    .filter((_, line) => round === ROUNDS || line % (20 * round) !== 10)
    .join("\n")

const turnOf = ({ files }: Task, { round, run, step }: AgentRequest): ScriptedBackends.Turn => {
  const conversation = `${run}-${step}`
  if (step === "developer") {
    const written = Object.fromEntries(files.map((file) => [file, draftOf(file, round)]))
    return { conversation, files: written, answer: `Round ${round} is done.\n\n${REPORT}` }
  }
  // The reviewer fails two rounds, and QA one.
  const open = step === "reviewer" ? FINDINGS.slice(round - 1, 2) : FINDINGS.slice(round + 1)
  const findings = open.map((description) => ({ severity: "major", file: files[0], line: 12, description }))
  return {
    conversation,
    answer: { verdict: open.length > 0 ? "fail" : "pass", summary: "See the findings.", findings }
  }
}

const makeProject = (repo: string, env: NodeJS.ProcessEnv): void => {
  for (const part of ["src", "test"]) cpSync(join(packageDir, part), join(repo, part), { recursive: true })
  cpSync(join(packageDir, "docs/architecture.md"), join(repo, "AGENTS.md"))
  for (const file of TASKS.flatMap(({ files }) => files)) rmSync(join(repo, file))
  for (const command of ["init -q", "add .", "commit -qm Start"])
    execFileSync("git", command.split(" "), { cwd: repo, env })
}

/** The requests of each task's run. */
export const requestsOfRuns = (): Promise<ReadonlyArray<ReadonlyArray<AgentRequest>>> =>
  inScratch(async (home) => {
    const repo = join(home, "repo")
    const variables = { PATH: process.env.PATH ?? "", HOME: home, GIT_CONFIG_NOSYSTEM: "1" }
    writeFile(join(home, ".gitconfig"), "[user]\nname = Bench\nemail = bench@example.com\n")
    makeProject(repo, variables)
    const environment = { home, configDir: home, userHome: home, cwd: home, packageDir, version: "0.0.0", variables }

    const runs: Array<ReadonlyArray<AgentRequest>> = []
    for (const task of TASKS) {
      const requests: Array<AgentRequest> = []
      const backends = ScriptedBackends.layer((request) => {
        requests.push(request)
        return turnOf(task, request)
      })
      const settings = { sandbox: "host", checks: { test: "true" } } as const
      const layer = Layer.provide(
        engine({ db: ":memory:", backends, settings }),
        Layer.succeed(Environment, environment)
      )
      const { round, status } = await Workflows.use((workflows) =>
        Effect.flatMap(workflows.start({ repo, prompt: task.prompt }), (run) => workflows.wait(run.workflow_id))
      ).pipe(Effect.provide(layer), Effect.runPromise)
      assert.deepEqual({ round, status }, { round: ROUNDS, status: "completed" })
      runs.push(requests)
    }
    return runs
  })
