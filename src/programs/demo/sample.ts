/** The demo's project, with its bug, and what the scripted agents do about it. */

export const TASK = "median() is wrong for numbers with more than one digit. Fix it."

export const SECOND_TASK = "Add range(): the largest number minus the smallest, in the style of median()."

const range = (sorted: string): string => `export function range(numbers) {
  const sorted = ${sorted}
  return sorted.at(-1) - sorted[0]
}
`

const RANGE_TEST = `import assert from "node:assert/strict"
import { test } from "node:test"
import { range } from "./range.js"

test("spans the numbers", () => assert.equal(range([100, 9, 10]), 91))
`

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

/** The developer sorts in place unless its prompt warns of that. The reviewer objects to what is really in the change that it is shown. */
export const act = (step: string, prompt: string): Act => {
  const subject = "Commit subject: Sort numerically in median"
  const isWarned = prompt.includes("reorders the caller's array")
  const name = prompt.includes(SECOND_TASK) ? "range" : "median"
  if (step === "developer" && name === "range") {
    return {
      doing: "Write range.js",
      files: {
        "range.js": range(`${isWarned ? "[...numbers]" : "numbers"}.sort((a, b) => a - b)`),
        "range.test.js": RANGE_TEST
      },
      answer: `Added range()${isWarned ? ", which sorts a copy" : ""}.\nCommit subject: Add range`
    }
  }
  if (step === "developer") {
    return isWarned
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
      doing: `Read ${name}.test.js`,
      answer: { verdict: "pass", summary: "A test covers numbers of several digits" }
    }
  const finding = {
    severity: "major",
    file: `${name}.js`,
    line: 2,
    description: "sort() reorders the caller's array. Sort a copy."
  }
  return {
    doing: `Read ${name}.js`,
    answer: prompt.includes("+  const sorted = numbers.sort")
      ? { verdict: "fail", summary: "The fix changes its input", findings: [finding] }
      : { verdict: "pass", summary: "Right, and the input is left alone" }
  }
}
