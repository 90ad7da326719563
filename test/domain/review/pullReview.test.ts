import { expect, it } from "vitest"
import { closedBy, keysIn } from "../../../src/domain/review/linkedTickets.ts"
import { composeReview } from "../../../src/domain/review/pullReview.ts"
import { chooseReviewers } from "../../../src/domain/review/reviewers.ts"
import { isFromRick } from "../../../src/domain/tracker/postedText.ts"

it.each([
  ["README.md", "Set the password", "docs"],
  ["AGENTS.md", "Be brief", "security docs"],
  ["requirements.txt", "left==1", "correctness security tests"],
  ["package-lock.json", '"token": 1', "security"],
  ["logo.svg", "<g/>", "correctness"],
  ["test/cart.test.js", "await login()", "tests"],
  ["src/cart.js", "const author = block + 1", "correctness tests"],
  ["src/cart.js", "checkAuthToken(user)", "correctness security tests"],
  ["db/migrations/7.rb", "drop :carts", "correctness data tests"],
  ["src/cart.js", "export const total = 1", "correctness api tests"],
  ["src/cart.py", "for item in items:", "correctness tests performance"]
])("has %s with %j reviewed for %s", (path, line, expected) =>
  expect(chooseReviewers([{ path, changed: [line], hunks: [] }]).join(" ")).toBe(expected)
)

it("finds the tickets and issues that a pull request names", () => {
  expect(keysIn(["Read UTF-8 [SHOP-12]", "feature/SHOP-12-cart"])).toEqual(["UTF-8", "SHOP-12"])
  const body = `<!-- Fixes #1 --> See #2. Fixes #7, fixed: #7, closes acme/docs#8.
    Resolves https://github.com/acme/shop/issues/9 and fixes https://example.invalid/acme/shop/issues/3`
  expect(closedBy({ body, repo: "acme/shop", url: "https://github.com/acme/shop/pull/10" })).toEqual([
    { repo: "acme/shop", number: 7 },
    { repo: "acme/docs", number: 8 },
    { repo: "acme/shop", number: 9 }
  ])
})

it("keeps a body within GitHub's limit, and counts what it leaves out", () => {
  const findings = Array.from({ length: 17 }, () => ({ severity: "minor", description: "word ".repeat(1000) }))
  const draft = { summary: "", findings, commit: "a", latest: "a", answered: [], failed: [], mark: "rick-ab" }
  const { body } = composeReview(draft, [])
  expect(body.length).toBeLessThan(65_536)
  expect(body.match(/\*\*Minor/g)).toHaveLength(14)
  expect(body).toContain("no room for 3 more")
  expect(isFromRick(body)).toBe(true)
})
