import { Result } from "effect"
import { expect, it } from "vitest"
import { chooseProvider, LOCAL, unusedKeys } from "../../../src/domain/memory/provider.ts"

const keys = { ANTHROPIC_API_KEY: "a", GOOGLE_API_KEY: "g", OPENAI_API_KEY: " " }

it.each([
  [{ provider: "Local" }, LOCAL],
  [{ provider: "AUTO" }, { name: "google" }],
  [
    { provider: " Gemini ", chat_model: "m", embedding_model: "" },
    { name: "google", chat_model: "m" }
  ],
  [
    { provider: "agent", chat_model: "haiku" },
    { name: "agent", chat_model: "haiku" }
  ],
  [
    { provider: "anthropic", url: "https://proxy.invalid/Models/" },
    { name: "anthropic", url: "https://proxy.invalid/Models", local_embeddings: true }
  ],
  [
    { provider: "HTTP://localhost:11434", embedding_model: "e" },
    { name: "compatible", url: "http://localhost:11434/v1", embedding_model: "e" }
  ]
])("reads %j", (asked, choice) => {
  expect(Result.getOrThrow(chooseProvider(asked, keys))).toStrictEqual(choice)
})

it("stays local when `auto` finds no key", () => {
  expect(Result.getOrThrow(chooseProvider({ provider: "auto" }, {}))).toEqual(LOCAL)
})

it.each([
  [{ provider: "openai" }, "OPENAI_API_KEY is not set"],
  [{ provider: "anthropic", embedding_model: "voyage-4" }, "VOYAGE_API_KEY is not set"],
  [{ provider: "mistrel" }, 'Did you mean "mistral"?'],
  [{ provider: "" }, "Choose from: auto, local"],
  [{ provider: "compatible" }, "needs a URL"],
  [{ provider: "compatible", url: "localhost:11434" }, "not valid"],
  [{ provider: "http://" }, "not valid"],
  [{ provider: "https://me:secret@models.invalid" }, "without a user name"],
  [{ provider: "google", url: "https://models.invalid?key=secret" }, "or query"],
  [{ provider: "https://a.invalid", url: "https://b.invalid" }, "two provider URLs"],
  [{ provider: "local", chat_model: "m" }, "no choice of models"],
  [{ provider: "agent", embedding_model: "m" }, "embeds locally"]
])("refuses %j", (asked, fix) => {
  const { message } = Result.getOrThrow(Result.flip(chooseProvider(asked, keys)))
  expect(message).toContain(fix)
  expect(message).not.toContain("secret")
})

it("lists the keys that are set and not in use", () => {
  const anthropic = { provider: "anthropic", key: "ANTHROPIC_API_KEY" }
  expect(unusedKeys(LOCAL, keys)).toEqual([{ provider: "google", key: "GOOGLE_API_KEY" }, anthropic])
  expect(unusedKeys({ name: "google" }, keys)).toEqual([anthropic])
})
