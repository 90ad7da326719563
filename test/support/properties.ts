// Seeded property tests. A failure names its seed and input, and PARSER_SEEDS=5000 runs a longer search.
import { dice } from "./dice.ts"

const SEEDS = Number(process.env.PARSER_SEEDS ?? 40)

export const forAll = (generate, check) => () => {
  for (let seed = 0; seed < SEEDS; seed++) {
    const random = dice(seed)
    const input = generate(random)
    try {
      check(input, random)
    } catch (cause) {
      throw new Error(`Seed ${seed}: ${JSON.stringify(input)}`, { cause })
    }
  }
}

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index))

const AWKWARD = [
  ..."\"'`\\{}[]()<>:,=#*&|$%@/.- \t\n\r\0",
  ...["\r\n", "\uFEFF", "\u2028", "\uD83D", "é", "缓", "🙂", "“", "$&", "0", "1e999", "99999999999999999999"],
  ...["null", "constructor", "__proto__", "word"]
]

export const awkward = ({ below, pick }) => times(below(8), () => pick(AWKWARD)).join("")

export const tokensOf = (text) => text.match(/\w+|[^]/g) ?? []

/** `text` with a few of its parts dropped, repeated, moved or replaced, so that it is still nearly right. */
export const damaged = (random, text) => {
  const { below, pick } = random
  const tokens = tokensOf(text)
  for (let edits = 1 + below(4); edits > 0; edits--) {
    const from = below(tokens.length)
    const others = [[], [pick(AWKWARD)], [awkward(random)], tokens.slice(from, from + below(6))]
    tokens.splice(below(tokens.length + 1), pick([0, 1, 1, 2, tokens.length]), ...pick(others))
  }
  return tokens.join("")
}

const ODD_VALUES = [undefined, null, true, 0, -1, 0.5, 1e308, "", "constructor", [], [null], {}, { toString: null }]

/** `value` as another release might write it: some fields are gone, or hold something else. */
export const reshaped = (random, value, isRoot = true) => {
  if (!isRoot && random.chance(0.06)) return random.pick(ODD_VALUES)
  if (typeof value === "string") return random.chance(0.1) ? damaged(random, value) : value
  if (typeof value !== "object" || value === null) return value
  if (Array.isArray(value)) return value.map((each) => reshaped(random, each, false))
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, reshaped(random, each, false)]))
}
