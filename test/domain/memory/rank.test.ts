import { describe, expect, it } from "vitest"
import { rank } from "../../../src/domain/memory/rank.ts"
import { namesSpeaker, queryTerms } from "../../../src/domain/memory/terms.ts"

const UNRELATED_BELOW = 0.2
const alone = { words: [0, 0], coverage: 0, similarity: 0.1, length: 300 }
const both = { words: [5, 5], coverage: 1, similarity: 0.5 }
const first = { words: [5, 0], coverage: 0.5, similarity: 0.4 }
const second = { ...first, words: [0, 5] }

/** Numbers the chunks from 1. Those that name the same session follow one another in it. */
const order = (...chunks) =>
  rank(
    chunks.map((chunk, index) => ({
      ...alone,
      seq: index + 1,
      previous: chunk.session && chunks[index - 1]?.session === chunk.session ? index : undefined,
      ...chunk
    })),
    UNRELATED_BELOW
  ).map(({ seq }) => seq)
const said = (session, ...chunks) => chunks.map((chunk) => ({ ...chunk, session }))

describe("rank", () => {
  it("returns nothing when the best chunk shares an incidental word and no meaning", () =>
    expect(order({ words: [5, 0], coverage: 0.2, similarity: 0.22 }, { similarity: 0.25 })).toEqual([]))

  it("finds a chunk by meaning alone, or by words alone", () =>
    expect([order({ similarity: 0.45 }, {}), order({ ...both, similarity: 0 }, {})]).toEqual([[1], [1]]))

  it("finds a chunk that has no vector yet by any word, and does not mark it down", () => {
    expect(order({ words: [5, 0], coverage: 0.2, similarity: undefined })).toEqual([1])
    expect(order({ ...both, similarity: undefined }, first, {})).toEqual([1, 2])
  })

  it("prefers a remark whose neighbour has the missing word to one whose neighbour repeats its own", () =>
    expect(order(...said("a", first, second), ...said("b", first, first)).slice(0, 2)).toEqual([2, 1]))

  it("puts the chunk that holds the query above its neighbours, however close they are in meaning", () => {
    const holder = { ...both, similarity: 0.1, length: 20 }
    expect(order(...said("a", { similarity: 0.6 }, holder, { similarity: 0.6 }))[0]).toBe(2)
  })

  it("prefers what the speaker named in the query said to what was said to them", () => {
    const spoken = (session, text) =>
      said(session, { ...both, named: namesSpeaker(queryTerms("the Reviewer's view"), text) })
    const texts = ["reviewer: use UTC", "maintainer: yes, reviewer: UTC", "reviewer, use UTC"]
    expect(order(...texts.flatMap((text) => spoken(text, text)))).toEqual([1, 3, 2])
  })

  it("does not rank a short decision below a conversation that matches as well", () =>
    expect(order(...said("a", both, both, both), {}, { ...both, length: 20 })[0]).toBe(5))
})
