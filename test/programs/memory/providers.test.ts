// The queue and search against a hosted provider's fake.
import { expect, it } from "vitest"
import { FAKE_KEYS, fakeProvider } from "../../support/fakeProviders.ts"
import { edited, onDisk, openMemory, prompt, reply } from "../../support/memory.ts"

const answer = (question) => {
  const id = /^\[(\w{12})\]/m.exec(question)?.[1]
  if (question.startsWith("Summarise"))
    return `Here:\n${JSON.stringify([{ id, summary: "Digested", cause: "a stale lock", learnings: ["Locks outlive crashes"] }])}`
  return question.startsWith("A program") ? '[{"pattern": 1, "valid": true}]' : `Because of the lock [${id}]`
}

const hosted = async (variables) => {
  const fake = await fakeProvider("openai", { answer })
  const memory = await openMemory({ variables: { ...FAKE_KEYS, ...variables } })
  await memory.init({ provider: "openai", url: fake.url })
  return { fake, memory }
}

it("sends nothing for a key that is merely set, and names it in the briefing", async () => {
  const fake = await fakeProvider("openai")
  const memory = await openMemory({ variables: { ...FAKE_KEYS, OPENAI_BASE_URL: fake.url } })
  await memory.drain()
  await memory.search("anything")
  expect([await memory.briefing(), fake.requests]).toEqual([expect.stringContaining("rick init --provider openai"), []])
})

it("summarises, extracts causes and learnings, answers and validates with a chat model", async () => {
  const { memory } = await hosted()
  memory.hear("claude:1", prompt("Why does start-up hang?"), reply("The lock file."))
  await memory.drain()
  expect(await memory.briefing()).toMatch(
    /Digested[^]*(Locks outlive crashes[^]*stale lock|stale lock[^]*Locks outlive crashes)/
  )
  const { answer: said, evidence, links } = await memory.ask({ question: "Why did start-up hang?" })
  expect([said, links.map(({ relation }) => relation)]).toEqual([
    `Because of the lock [${evidence[0].id}]`,
    expect.arrayContaining(["caused_by"])
  ])
  for (const n of [1, 2, 3]) memory.hear(`codex:${n}`, edited("api.ts"), edited("client.ts"))
  expect((await memory.insights({ mode: "deep" })).insights).toMatchObject([{ validated: true }])
})

it("loses nothing while the provider fails, and search goes on", async () => {
  const { fake, memory } = await hosted()
  await memory.decide("Use walruses")
  await memory.drain()
  fake.fail({ status: 500, message: "down" })
  await memory.decide("Use narwhals")
  await memory.drain()
  expect(await memory.status()).toMatchObject({ backlog: 1, error: expect.stringContaining("500") })
  expect(await memory.searchFully("narwhals")).toMatchObject({
    results: { length: 1 },
    note: expect.stringMatching(/keyword only/)
  })
  fake.recover()
  await memory.drain()
  const { backlog, chunks, error, vectors } = await memory.status()
  expect([backlog, error, vectors]).toEqual([0, null, chunks])
})

it("never mixes the vectors of two models of one width", async () => {
  const { fake, memory } = await hosted()
  await memory.decide("Use walruses")
  await memory.drain()
  const mistral = await fakeProvider("mistral")
  await memory.init({ provider: "mistral", url: mistral.url })
  await memory.drain()
  await memory.init({ provider: "anthropic", url: (await fakeProvider("anthropic")).url })
  const asked = fake.requests.length + mistral.requests.length
  expect([await memory.search("walruses"), await memory.status()]).toMatchObject([
    { length: 1 },
    { vectors: 0, embedding_model: expect.stringContaining("voyage") }
  ])
  await memory.drain()
  const { chunks, vectors } = await memory.status()
  expect([vectors, fake.requests.length + mistral.requests.length]).toEqual([chunks, asked])
})

it("stops at the day's cap", async () => {
  const { fake, memory } = await hosted({ SIMPLE_RICK_DAILY_CALLS: "1" })
  for (const decision of ["One", "Two"]) {
    await memory.decide(decision)
    await memory.drain()
  }
  expect([fake.requests.length, await memory.status()]).toMatchObject([
    1,
    { calls_today: 1, backlog: 1, error: expect.stringContaining("SIMPLE_RICK_DAILY_CALLS") }
  ])
})

it("lets no secret reach the disk or the provider, whichever way it comes in", async () => {
  const { fake, memory } = await hosted()
  const secret = `ghp_${"q8Zr2LmV9xKp".repeat(3)}`
  await memory.record({
    turn: {
      role: "tool",
      tool_name: "Bash",
      tool_input: { command: `deploy ${secret}` },
      content: `Exit code 1\n${secret}`
    }
  })
  await memory.record({ turn: { role: "tool", tool_name: "Http", tool_input: { body: `line\n${secret}` } } })
  await memory.record({ turn: { role: "assistant", content: `I used ${secret}` } })
  await memory.decide(`Use ${secret}`, { alternatives: [secret] })
  await memory.link({ from: secret, to: "token", relation: "is" })
  await memory.importLines({ text: secret, ref: secret })
  await memory.init({ description: secret })
  await memory.drain()
  await memory.search(`deploy ${secret}`)
  await memory.ask({ question: `Who would deploy ${secret}?` })
  const sent = JSON.stringify(fake.requests)
  expect(sent).toContain("deploy [REDACTED]")
  expect((sent + onDisk(memory.project)).toLowerCase()).not.toContain("q8zr2lmv")
})
