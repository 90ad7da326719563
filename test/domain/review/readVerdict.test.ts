import { expect, it } from "vitest"
import { promptFor } from "../../../src/domain/agent/prompt.ts"
import { excerpt } from "../../../src/domain/review/excerpt.ts"
import { readVerdict } from "../../../src/domain/review/readVerdict.ts"
import { Story } from "../../support/story.ts"

const PASS = '{"verdict": "pass"}'
const withFinding = (word, finding) =>
  JSON.stringify({ verdict: word, findings: [{ description: "a } in {text", ...finding }] })

it.each([
  ["bare", PASS, "pass"],
  ["after prose", `The example in the README is right. ${PASS}`, "pass"],
  ["fenced, with a closing remark", `Verdict:\r\n\`\`\`json\r\n${PASS}\r\n\`\`\`\r\nHappy to look again.`, "pass"],
  ["in capitals", '{"verdict": "PASS", "summary": null, "findings": null}', "pass"],
  ["after code with braces", `function f() { return {"a": \n${PASS}`, "pass"],
  ["the last of two", `${PASS}\nOn second thought:\n{"verdict": "fail"}`, "fail"],
  ["a fail with only minor findings", withFinding("fail", { severity: "minor" }), "pass"],
  ["a pass with a major finding", withFinding("pass", { severity: "major" }), "fail"],
  ["a finding with no severity", withFinding("pass", {}), "fail"],
  ["a finding with an unknown severity", withFinding("fail", { severity: "HIGH", line: "7-9" }), "fail"],
  ["a pass quoted inside a fail", withFinding("fail", { description: PASS }), "fail"],
  ["no verdict", "Looks good to me. PASS", undefined],
  ["an unknown word", '{"verdict": "not a pass"}', undefined],
  ["an example in a sentence", `I should answer ${PASS} but I could not read the diff.`, undefined],
  ["an example in a fence", `A good answer would look like:\n\`\`\`json\n${PASS}\n\`\`\``, undefined],
  ["taken back", `${PASS}\n\nTo be clear, this is not a pass.`, undefined],
  ["followed by one that is cut off", `${PASS}\n{"verdict": "fail", "findings": [{"descr`, undefined],
  ["nested in another object", `{"example": ${PASS}}`, undefined],
  ["with findings of the wrong shape", '{"verdict": "pass", "findings": ["it crashes"]}', undefined],
  ["after a flood of open braces", '{"'.repeat(200_000) + PASS, undefined]
])("reads a verdict: %s", (_name, answer, expected) => expect(readVerdict(answer)?.verdict).toBe(expected))

it("finds no verdict in an answer that repeats the prompt", () => {
  const story = new Story().developed()
  const change = { stat: "", patch: `+${PASS}`, sensitive: [], ignored: [] }
  expect(
    readVerdict(promptFor({ persona: "Review", run: story.run, step: story.step("reviewer"), inputs: [], change }))
  ).toBeUndefined()
})

it("finds the error in 70 KB of noise that also talks of errors", () => {
  const noise = Array.from({ length: 900 }, (_, n) => `warning ${n}: ignoring an error in module ${n}`).join("\n")
  const shown = excerpt(`${noise}\nAssertionError: expected 4 to be 5\n    at sum.test.js:3\n${noise}\n1 failed`)
  expect(shown).toContain("AssertionError: expected 4 to be 5\n    at sum.test.js:3")
  expect(shown).toMatch(/1 failed$/)
  expect(shown.length).toBeLessThan(6500)
})
