// `rick mcp --recall-only`, as agents in a run get it, through the built binary.
import { existsSync, readdirSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { mcpClient, stdio } from "../support/mcp.ts"
import { makeRepo, writeFiles } from "../support/scratch.ts"
import { newUser } from "../support/user.ts"

it("offers an agent in a run only search and ask, in one project, whether its memory is missing or broken", async () => {
  const user = newUser()
  const [own, other] = ["own", "other"].map((name) => makeRepo(join(user.root, name), { "README.md": "Hello\n" }))
  const whole = await mcpClient(stdio(user, [], other))
  await whole.call("simple_rick_decision", { decision: "Prices are whole cents", rationale: "Floats drift" })
  const { call, client } = await mcpClient(stdio(user, ["--recall-only", `--project=${own}`], other))

  const { tools } = await client.listTools()
  expect(tools.map(({ name }) => name)).toEqual(["simple_rick_search", "simple_rick_ask"])
  for (const { inputSchema } of tools) expect(inputSchema.properties).not.toHaveProperty("project")
  expect(await call("simple_rick_search", { query: "prices", project: other })).toContain('takes no "project"')
  await expect(call("simple_rick_init", {})).rejects.toThrow("There is no tool")
  expect(await call("simple_rick_ask", { question: "Prices?" })).toBe(
    "This project has no memory yet. Go on without it."
  )
  expect(readdirSync(own).toSorted()).toEqual([".git", "README.md"])

  writeFiles(own, { ".simple-rick/simple-rick.db": "This is not a database. ".repeat(100) })
  expect(await call("simple_rick_search", { query: "prices" })).toContain("simple-rick.db")
  expect((await client.listTools()).tools).toHaveLength(2)
  expect(existsSync(join(user.env.RICK_HOME, "token"))).toBe(false)
})
