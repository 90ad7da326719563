/** How text and queries become words for the keyword index. Both go through the same splitting, so they always meet. */

const STOP_WORDS = new Set(
  `a about after all also am an and any are as at be because been before being both but by can could did do does doing done
  for from had has have having he her hers him his how i if in into is it its just me more most my no nor not of off on only
  or other our out over s she should so some such t than that the their them then there these they this those to too up us
  very was we were what when where which while who whom why will with would you your`.split(/\s+/)
)

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー]+/gu
const WORD = /[\p{L}\p{N}\p{M}]+/gu
const HUMP = /(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u

/** Scripts without spaces are indexed as overlapping pairs, and then the last character, so that any one of them starts a word. */
const pairs = (run: string): string => {
  const characters = [...run]
  return ` ${characters.map((character, index) => character + (characters[index + 1] ?? "")).join(" ")} `
}

/** A camelCase name is kept whole, and followed by its parts. */
const withParts = (word: string): string => (HUMP.test(word) ? `${word} ${word.split(HUMP).join(" ")}` : word)

export const indexable = (text: string): string =>
  text
    .normalize("NFKC")
    .replace(UNSPACED, pairs)
    .replace(/(?<![\p{L}\d])[\p{L}\d]*\p{Ll}\p{Lu}[\p{L}\d]*/gu, withParts)

const MONTHS = "January February March April May June July August September October November December".split(" ")

export const dateWords = (at: number): string => {
  const date = new Date(at)
  return `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]} ${date.getUTCFullYear()}`
}

const MOST_TERMS = 48

/** Each is quoted for FTS5, so that nothing in a query is ever an operator. A query of stop words alone keeps them. */
export const queryTerms = (query: string): ReadonlyArray<string> => {
  const text = query.slice(0, 4000).normalize("NFKC")
  const unspaced = (text.match(UNSPACED) ?? []).flatMap((run) =>
    [...run].length === 1
      ? [`"${run}"*`]
      : pairs(run)
          .trim()
          .split(" ")
          .slice(0, -1)
          .map((pair) => `"${pair}"`)
  )
  const spaced = indexable(text.replace(UNSPACED, " ")).toLowerCase()
  const words = spaced.match(WORD) ?? []
  const telling = words.filter((word) => !STOP_WORDS.has(word))
  // `a-b` and `src/a.ts` also count as phrases, which keeps parts that would be stop words.
  const phrases = (text.toLowerCase().match(/(?<![a-z\d])[a-z\d]+(?:[-_./:][a-z\d]+)+/g) ?? []).map((name) =>
    name.replace(/[-_./:]/g, " ")
  )
  const chosen = [...(telling.length + unspaced.length > 0 ? telling : words), ...phrases]
  return [...new Set([...chosen.map((term) => `"${term}"`), ...unspaced])].slice(0, MOST_TERMS)
}

/** Whether a text starts with `Name:`, and that name is among a query's terms. */
export const namesSpeaker = (terms: ReadonlyArray<string>, text: string): boolean => {
  const name = /^[\p{L}\p{N}\p{M}]+(?=: )/u.exec(text)?.[0]
  return name !== undefined && terms.includes(`"${name.normalize("NFKC").toLowerCase()}"`)
}
