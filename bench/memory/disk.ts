/** What 10,000 tool calls leave on the disk, and how fast their chunks pass through the queue. */
import { Effect } from "effect"
import assert from "node:assert/strict"
import { DatabaseSync } from "node:sqlite"
import { type Activity, toTurn } from "../../src/domain/capture/activity.ts"
import { cleanTurn } from "../../src/domain/capture/clean.ts"
import { spool } from "../../src/programs/hook/spool.ts"
import { millis, type Row } from "../suite.ts"
import { inProject } from "./project.ts"
import { instantEmbedder, writerOf } from "./synthetic.ts"

const CALLS = 10_000
const CALLS_PER_PROMPT = 10
const CALLS_PER_SESSION = 100

type Happening = Omit<Activity, "key">

const write = writerOf("calls")

const toolCall = (): Happening => {
  const percentile = write.below(100)
  const file = write.file()
  if (percentile < 35) return { kind: "read", tool: "Read", text: "", paths: [file] }
  if (percentile < 60) {
    const text = `${write.code(1 + write.below(8), "-")}\n${write.code(1 + write.below(20), "+")}`
    return { kind: "edit", tool: "Edit", text, paths: [file] }
  }
  if (percentile < 65) return { kind: "tool", tool: "WebFetch", text: write.words(300) }
  const failed = percentile < 70
  const command = percentile < 85 ? `npm test -- ${file}` : `grep -rn ${write.words(1)} src`
  const text = `${failed ? `TypeError: ${write.words(8)}\n` : ""}${write.code(1 + write.below(60))}`
  return { kind: "command", tool: "Bash", command, failed, text }
}

const exchange = (): ReadonlyArray<Happening> => [
  { kind: "prompt", text: write.words(10 + write.below(60)) },
  ...Array.from({ length: CALLS_PER_PROMPT }, toolCall),
  { kind: "reply", text: write.words(40 + write.below(200)) }
]

export const disk = (): Promise<ReadonlyArray<Row>> =>
  inProject(instantEmbedder, async ({ database, drain, memory, root }) => {
    let at = Date.now() - 86_400_000
    for (let calls = 0; calls < CALLS; calls += CALLS_PER_PROMPT) {
      const conversation = `${Math.floor(calls / CALLS_PER_SESSION)}`.padStart(36, "0")
      for (const happening of exchange()) {
        const where = { conversation, at: (at += 5000), branch: "main", commit: "c".repeat(40), fileOf: String }
        const turn = toTurn({ ...happening, key: `${at}` }, { agent: "claude", ...where })
        if (turn) spool(root, cleanTurn(turn))
      }
    }
    const { backlog, turns } = await Effect.runPromise(memory.status({ project: root }))
    assert.ok(turns > CALLS)
    const draining = await millis(drain)

    // The file's size once the write-ahead log is folded into it, as it is when the last process closes it.
    using file = new DatabaseSync(database, { readOnly: true })
    const size = file.prepare("SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size").get()
    return [
      { measure: "Queue without the model, chunks/s", rick: backlog / (draining / 1000) },
      { measure: "Disk for 10,000 tool calls, MB", rick: Number(size?.bytes) / 1e6, target: ["rick", "≤", 20] }
    ]
  })
