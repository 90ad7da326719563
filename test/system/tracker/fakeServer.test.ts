import { spawn } from "node:child_process"
import { once } from "node:events"
import { expect, it } from "vitest"
import { fakeServer } from "../../support/fakes/server.ts"

it.runIf(process.env.RICK_TEST_SPECS)("reports requests and answers that depart from the description", async () => {
  const server = await fakeServer({
    specs: [{ file: "github-rest.json", prefix: "/api/v3" }],
    routes: { "GET /api/v3/user": () => ({ body: {} }), "GET /api/v3/other": () => ({ body: {} }) }
  })
  for (const path of ["user?page=2", "other", "nowhere"]) await fetch(`${server.url}/api/v3/${path}`)
  const problems = server.problems.splice(0).join("\n")
  expect(problems).toMatch(/user: request .*page/)
  expect(problems).toMatch(/user: answer .*must have required/)
  expect(problems).toContain("other: is not in github-rest.json")
  expect(problems).toContain("nowhere: has no route")
})

it.each([
  ["before", 0],
  ["after", 1]
])("a caller killed %s its write leaves %i behind", async (when, expected) => {
  let notes = 0
  const server = await fakeServer({ routes: { "POST /notes": () => ({ body: { id: ++notes } }) } })
  const caller = spawn(process.execPath, ["-e", `fetch("${server.url}/notes", { method: "POST" })`])
  const exited = once(caller, "exit")
  server.onWrite(async ({ phase }) => {
    if (phase === when && caller.kill("SIGKILL")) await exited
  })
  await exited
  const next = await fetch(`${server.url}/notes`, { method: "POST" })
  expect(await next.json()).toEqual({ id: expected + 1 })
})
