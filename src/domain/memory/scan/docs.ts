/** Documentation, cut at its headings into pieces that a search can return. */
import { flatten, lead, sections, shorten } from "./prose.ts"
import { depthOf, type Finding, isDecisionRecord, isDoc, type Tree } from "./tree.ts"

const MAX_PIECES = 200
const PIECE = 2000

/** A long section continues in further pieces, cut between paragraphs. */
const pieces = (body: string): ReadonlyArray<string> => {
  const found: Array<string> = []
  for (const paragraph of body.trim().split(/\n{2,}/)) {
    const fits = (found.at(-1)?.length ?? PIECE) + paragraph.length < PIECE
    found.push(fits ? `${found.pop()}\n\n${paragraph}` : shorten(paragraph, PIECE * 2))
  }
  return found
}

const split = (path: string, document: string, at: number): ReadonlyArray<Finding> => {
  const useful = sections(document).filter(
    ({ body, heading }) =>
      !/^((table of )?contents|licen[cs]e|sponsors|backers|contributors|authors?|acknowledge?ments)$/i.test(heading) &&
      (flatten(body).length >= 40 || /^(```|\|)/m.test(body))
  )
  return [...Map.groupBy(useful, ({ heading }) => heading)].flatMap(([heading, namesakes]) =>
    namesakes
      .flatMap(({ body, line }) => pieces(body).map((text) => ({ line, text })))
      .map(({ line, text }, index) => ({
        key: `${path}#${heading}#${index}`,
        kind: "doc",
        summary: [heading || path, lead(flatten(text), 160)].filter((part) => part !== "").join(": "),
        text: `${path}${heading && `: ${heading}`}\n\n${text}`,
        at,
        ref: `${path}:${Math.max(line, 1)}`,
        files: [path],
        weight: depthOf(path) === 1 ? 0.6 : 0.4
      }))
  )
}

/** Documents take turns, so that one long manual cannot crowd out the others. The root's get three turns for one. */
export const docs = ({ dateOf, texts }: Tree): ReadonlyArray<Finding> =>
  [
    ...new Map(
      [...texts].filter(([path]) => isDoc(path) && !isDecisionRecord(path)).map(([path, text]) => [text, path])
    )
  ]
    .flatMap(([text, path]) =>
      split(path, text, dateOf(path)).map((piece, index) => ({ piece, turn: depthOf(path) === 1 ? index / 3 : index }))
    )
    .toSorted((a, b) => a.turn - b.turn)
    .slice(0, MAX_PIECES)
    .map(({ piece }) => piece)
