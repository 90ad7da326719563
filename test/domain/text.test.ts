import { expect, it } from "vitest"
import { suggest } from "../../src/domain/text.ts"

it("suggests a name whatever its case, spelled as it is known", () =>
  expect(suggest("in reveiw", ["DONE", "IN REVIEW"])).toBe('Did you mean "IN REVIEW"?'))
