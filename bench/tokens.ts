/** What Rick adds to a model's input: its prompts, and its list of tools. */
import assert from "node:assert/strict"
import type { AgentRequest } from "../src/services/agent/Backends.ts"
import type { Row, Suite } from "./suite.ts"
import { requestsOfRuns, ROUNDS } from "./tokens/rounds.ts"
import { toolList } from "./tokens/toolList.ts"

const STEPS = ["developer", "reviewer", "qa"]

const sizeRow = (measure: string, requests: ReadonlyArray<AgentRequest>): Row => {
  const bytes = (textOf: (request: AgentRequest) => string): number => Buffer.byteLength(requests.map(textOf).join(""))
  return {
    measure: `${measure}, bytes sent`,
    rick: bytes(({ followUp, prompt }) => followUp ?? prompt),
    beside: { name: "with no conversation", value: bytes(({ prompt }) => prompt) }
  }
}

/** The percentage of `prompt` that is the same as the start of `other`. */
const sharedStart = (prompt: string, other: string): number => {
  const [own, others] = [Buffer.from(prompt), Buffer.from(other)]
  const differs = own.findIndex((byte, index) => byte !== others[index])
  return differs === -1 ? 100 : (100 * differs) / own.length
}

const requestIn = (run: ReadonlyArray<AgentRequest>, step: string, round: number): AgentRequest =>
  run.find((each) => each.step === step && each.round === round) ?? assert.fail(`No ${step} in round ${round}`)

export const run: Suite["run"] = async () => {
  const [measured = [], other = []] = await requestsOfRuns()
  const rounds = Array.from({ length: ROUNDS }, (_, index) => index + 1)
  return [
    ...STEPS.flatMap((step) =>
      rounds.map((round) => sizeRow(`${step}, round ${round}`, [requestIn(measured, step, round)]))
    ),
    sizeRow("The whole run", measured),
    ...STEPS.flatMap((step) =>
      rounds.map((round) => ({
        measure: `${step}, round ${round}, % that starts as ${round === 1 ? "in another run" : "in the round before"}`,
        rick: sharedStart(
          requestIn(measured, step, round).prompt,
          (round === 1 ? requestIn(other, step, 1) : requestIn(measured, step, round - 1)).prompt
        )
      }))
    ),
    ...(await toolList()),
    ...(await toolList("--memory-only"))
  ]
}
