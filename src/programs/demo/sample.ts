/** The demo's project, with its bug, and what the scripted agents do about it. */

export const TASK = "median() is wrong for numbers with more than one digit. Fix it."

const median = (sorted: string): string => `export function median(numbers) {
  const sorted = ${sorted}
  const middle = Math.floor(sorted.length / 2)
  return sorted.length % 2 === 1 ? sorted[middle] : (sorted[middle - 1] + sorted[middle]) / 2
}
`

const tests = (...cases: ReadonlyArray<string>): string => `import assert from "node:assert/strict"
import { test } from "node:test"
import { median } from "./median.js"

test("takes the middle value", () => assert.equal(median([3, 1, 2]), 2))
test("compares numbers, not their digits", () => assert.equal(median([100, 9, 10]), 10))
${cases.join("")}`

const KEEPS_INPUT = `test("leaves its input as it was", () => {
  const numbers = [3, 1, 2]
  median(numbers)
  assert.deepEqual(numbers, [3, 1, 2])
})
`

export const PROJECT: Readonly<Record<string, string>> = {
  "package.json": `${JSON.stringify({ name: "stats", type: "module", scripts: { test: "node --test" } }, null, 2)}\n`,
  "median.js": median("[...numbers].sort()"),
  "median.test.js": tests()
}

export interface Act {
  readonly doing: string
  readonly files?: Readonly<Record<string, string>>
  readonly answer: string | object
}

/** The reviewer objects to what is really in the change that it is shown. */
export const act = (step: string, prompt: string): Act => {
  const subject = "Commit subject: Sort numerically in median"
  if (step === "developer") {
    return prompt.includes("reorders the caller's array")
      ? {
          doing: "Edit median.js",
          files: { "median.js": median("[...numbers].sort((a, b) => a - b)"), "median.test.js": tests(KEEPS_INPUT) },
          answer: `Sorted a copy, and added a test for that.\n${subject}`
        }
      : {
          doing: "Edit median.js",
          files: { "median.js": median("numbers.sort((a, b) => a - b)") },
          answer: `Sorted numerically.\n${subject}`
        }
  }
  if (step === "qa")
    return {
      doing: "Read median.test.js",
      answer: { verdict: "pass", summary: "A test covers numbers of several digits" }
    }
  const finding = {
    severity: "major",
    file: "median.js",
    line: 2,
    description: "sort() reorders the caller's array. Sort a copy."
  }
  return {
    doing: "Read median.js",
    answer: prompt.includes("+  const sorted = numbers.sort")
      ? { verdict: "fail", summary: "The fix changes its input", findings: [finding] }
      : { verdict: "pass", summary: "Right, and the input is left alone" }
  }
}
