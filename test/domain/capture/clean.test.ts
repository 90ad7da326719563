import { generateKeyPairSync } from "node:crypto"
import { expect, it } from "vitest"
import { cleanTurn } from "../../../src/domain/capture/clean.ts"
import { isSecretFile } from "../../../src/domain/capture/secretFiles.ts"

const clean = (fields) =>
  cleanTurn({ id: "1", session: "api:1", source: "api", at: 0, kind: "command", text: "", ...fields })

const TOKEN = `ghp_${"aB3".repeat(12)}`
const KEY = generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey.export({ type: "pkcs8", format: "pem" })
const keyLines = KEY.split("\n")
  .slice(1, -2)
  .filter((line) => line.length === 64)

it.each([
  ["as added lines", KEY.replace(/^/gm, "+")],
  ["as removed lines", KEY.replace(/^/gm, "-")],
  ["cut short", KEY.split("\n").slice(0, 5).join("\n")],
  ["many times over in a huge text", KEY.repeat(200)]
])("redacts a private key %s", (_, text) => {
  const cleaned = clean({ kind: "prompt", text }).text
  expect(keyLines.filter((line) => cleaned.includes(line))).toEqual([])
})

it("keeps both ends of a huge output, redacted", () => {
  const { text } = clean({ failed: true, text: `first ${TOKEN}\n${"noise\n".repeat(1e6)}last ${TOKEN}` })
  expect(text).toMatch(/^first \[REDACTED\]\n[^]*last \[REDACTED\]$/)
  expect(text.length).toBeLessThanOrEqual(3000)
})

it("sees a secret through the colours that grep puts in it", () => {
  expect(clean({ text: `\x1b[31mghp_\x1b[0m${TOKEN.slice(4)}` }).text).toBe("[REDACTED]")
})

it("drops injected text, and keeps a prompt that only mentions a tag", () => {
  const text = "<hook_context><rick-memory>old</rick-memory></hook_context>\nWhat is <system-reminder> for?"
  expect(clean({ kind: "prompt", text }).text).toBe("What is <system-reminder> for?")
})

it("tells secret files from their examples", () => {
  const secret = [".env", "app/.env.local", "prod.env", "tls/a.key", "C:\\u\\.ssh\\work", "id_rsa", "secrets.yaml"]
  const harmless = [".env.example", "id_rsa.pub", "src/env.ts", "src/secrets.ts", "process.env", "keys.md"]
  expect([...secret, ...harmless].filter(isSecretFile)).toEqual(secret)
})

it.each([
  [
    { kind: "edit", files: [".env"], text: "+DB=plum" },
    { files: [".env"], text: "" }
  ],
  [
    { command: "cat app/.env | sort", text: "DB=plum" },
    { command: "cat app/.env | sort", text: "" }
  ],
  [{ command: "echo DB=plum >>.env" }, { command: "echo … .env" }],
  [{ command: "grep -rn DB .", text: "./.env:1:DB=plum\n./db.ts:4:DB" }, { text: "./db.ts:4:DB" }],
  [{ command: "git diff", text: "diff --git a/.env b/.env\n+DB=plum" }, { text: "" }],
  [{ command: "source .env && node --env-file=.env t.js", text: "1 failed" }, { text: "1 failed" }]
])("keeps a secret file's content out of %j", (turn, expected) => {
  expect(clean(turn)).toMatchObject(expected)
  expect(clean(clean(turn))).toEqual(clean(turn))
})
