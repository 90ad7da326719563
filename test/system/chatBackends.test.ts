import { join } from "node:path"
import { expect, it } from "vitest"
import { backendUser } from "./support/backendUser.ts"
import { CLIS } from "./support/clis.ts"

/** Codex lists its tools under headings. */
const READING = /("name":"|### `)(Read|Grep|read_file|grep_search|read|grep|exec_command|view_image)["`]/

it.each(Object.keys(CLIS))("%s operates the chat with no tool that reads or runs anything", async (name) => {
  const user = await backendUser([name])
  user.replies.chat.push({ text: '{"rick_calls": [{"tool": "rick_workflow_inspect"}]}' })
  const asked = await user.node(join(import.meta.dirname, "support/askOperator.ts"))
  expect(asked, asked.stderr).toMatchObject({ code: 0 })
  expect(asked.json().calls).toEqual([{ tool: "rick_workflow_inspect", arguments: "{}" }])
  expect(READING.exec(user.callsOf("chat")[0].text)?.[0]).toBeUndefined()
})
