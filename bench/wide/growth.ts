/** Runs of ten times the steps or rounds, beside smaller ones. Each waits for approval at its end, so that it stays live. */
import assert from "node:assert/strict"
import { join } from "node:path"
import type { RunStatus } from "../../src/domain/run/status.ts"
import type { StepFile, WorkflowFile } from "../../src/domain/workflow/definition.ts"
import { median, millis, repeat, type Row, type Suite } from "../suite.ts"
import { asUser, writeFile } from "../user/user.ts"
import { connectHandler, requestFor, withServer } from "./server.ts"

/** The reviewer has three new findings in each round but the last. */
const agentFor = (rounds: number): string => `cat > /dev/null
finding() { printf '{"description":"Case %s of round %s is not handled"}' $1 $RICK_ROUND; }
case $RICK_STEP in
  developer) echo $RICK_ROUND > round.txt; echo Done;;
  reviewer) [ $RICK_ROUND -lt ${rounds} ] || exec echo '{"verdict":"pass"}'
    printf '{"verdict":"fail","findings":[%s,%s,%s]}' "$(finding A)" "$(finding B)" "$(finding C)";;
  *) echo "Step $RICK_STEP is done";;
esac`

const AGENT: StepFile = { persona: "advisor" }
const EXTERNAL: StepFile = { uses: "remote", external: true }

/** Each step waits for the whole of the layer before it. */
const layered = (size: number, width: number, kind = AGENT): WorkflowFile["steps"] => {
  const ids = Array.from({ length: size }, (_, index) => `step-${index}`)
  const layer = (index: number): Array<string> => (index < 0 ? [] : ids.slice(index * width, (index + 1) * width))
  const step = (index: number): StepFile => ({ ...kind, after: layer(Math.floor(index / width) - 1) })
  return {
    ...Object.fromEntries(ids.map((id, index) => [id, step(index)])),
    last: { ...step(size), approve: true }
  }
}

const REVIEWED: WorkflowFile["steps"] = {
  workspace: {},
  developer: { after: ["workspace"] },
  reviewer: { after: ["developer"], feedback_to: "developer" },
  committer: { after: ["reviewer"], approve: true }
}

interface Shape {
  readonly steps: WorkflowFile["steps"]
  readonly rounds: number
}

export const SHAPES: ReadonlyArray<readonly [name: string, small: number, shape: (size: number) => Shape]> = [
  ["steps in a chain", 50, (size) => ({ steps: layered(size, 1), rounds: 1 })],
  ["steps in a fan", 50, (size) => ({ steps: layered(size, size), rounds: 1 })],
  ["steps in layers of 25", 50, (size) => ({ steps: layered(size, 25), rounds: 1 })],
  ["external steps in a chain", 50, (size) => ({ steps: layered(size, 1, EXTERNAL), rounds: 1 })],
  ["rounds", 5, (rounds) => ({ steps: REVIEWED, rounds })]
]

const typical = async (action: () => Promise<unknown>): Promise<number> =>
  median(await repeat(3, 1, () => millis(action)))

export const measure = ({ rounds, steps }: Shape): Promise<Readonly<Record<string, number>>> =>
  asUser(agentFor(rounds), { sandbox: "host", max_iterations: rounds }, (user) =>
    withServer(user, async (server) => {
      const file = join(user.home, ".config/rick/workflows/large.yaml")
      const project = join(user.home, "project")
      writeFile(file, JSON.stringify({ id: "large", steps }))
      await user.exec("git", ["init", "--quiet", project])
      await user.exec("git", ["commit", "--quiet", "--allow-empty", "--message=Start"], project)

      const { http, rpc } = server.connection
      const handler = await connectHandler(server)
      const start = performance.now()
      const id = (await rpc<RunStatus>("start", { request: { dag: "large", prompt: "Go", project } })).workflow_id
      await http("/rpc", requestFor("watch", { id }))
      const whole = performance.now() - start
      await handler.close()
      const rss = await server.rss()
      const { error, round, waiting_on } = await rpc<RunStatus>("status", { id })
      assert.match(`${error ?? waiting_on}`, /needs your approval/)
      assert.equal(round, rounds)

      const mcp = await user.mcp()
      const include = ["status", "timeline", "tokens", "verdicts", "output"]
      const inspect = await typical(async () => {
        const answer = await mcp.callTool({ name: "rick_workflow_inspect", arguments: { workflow_id: id, include } })
        assert.ok(!answer.isError)
      }).finally(() => mcp.close())
      const figures = {
        "the run, watched, ms": whole,
        "server RSS after it, MB": rss,
        "`validate`, ms": await typical(() => rpc("validate", { file })),
        "`rick workflows show`, ms": await millis(() => user.rick(["workflows", "show", "large"])),
        "`status`, ms": await typical(() => rpc("status", { id })),
        "`rick_workflow_inspect`, ms": inspect,
        "`rick events`, ms": await millis(() => user.rick(["events", id]))
      }
      await server.stop()
      const restart = await millis(async () => {
        await server.revive()
        await server.connection.rpc("control", { id, control: { type: "cancel" } })
      })
      return { ...figures, "restart and cancel, ms": restart }
    })
  )

export const run: Suite["run"] = async () => {
  const rows: Array<Row> = []
  for (const [name, size, shape] of SHAPES) {
    const small = await measure(shape(size))
    for (const [what, rick] of Object.entries(await measure(shape(10 * size)))) {
      const beside = { name: `${size}`, value: small[what] ?? Number.NaN }
      rows.push({ measure: `${10 * size} ${name}: ${what}`, rick, beside, target: ["ratio", "≤", 12] })
    }
  }
  return rows
}
