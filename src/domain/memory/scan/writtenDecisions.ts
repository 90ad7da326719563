/** Decisions that somebody wrote down: decision records, and the rules in guides for contributors and agents. */
import { Array } from "effect"
import { blocks, flatten, lead, plain, sections, sentences, shorten } from "./prose.ts"
import { directoryOf, type Finding, isDecisionRecord, isGuide, type Tree } from "./tree.ts"

const MAX_RULES = 40

const record = (path: string, document: string, changedAt: number): Finding => {
  const parts = sections(document)
  const under = (heading: RegExp): string => flatten(parts.find((part) => heading.test(part.heading))?.body ?? "")
  const field = (name: string): string =>
    plain(new RegExp(`^[-*_|: ]*${name}[*_ ]*[:|][*_ "']*([^|"\\n]+)`, "im").exec(document)?.[1] ?? "")
  const title = field("title") || parts[1]?.heading || path
  const status = under(/^status$/i) || field("status")
  // "Supersedes" is what the record in force says, and "superseded" what the old one does.
  const isOver = /\b(super[sc]eded|deprecated|obsolete|replaced by|withdrawn|rejected)\b/i.test(status)
  const isOpen = /^\W*(proposed|draft|pending|open)/i.test(status)
  const decision = under(/^decisions?( outcome)?$/i) || under(/^(summary|proposal)$/i) || under(/./)
  const label = status === "" ? title : `${title} (${lead(status, 60).replace(/\.$/, "")})`
  const written = Date.parse(/\d{4}-\d\d-\d\d/.exec(field("date"))?.[0] ?? "")
  return {
    key: path,
    kind: "decision",
    state: isOver ? "superseded" : "active",
    summary: decision === "" ? label : `${label}: ${lead(decision, 220)}`,
    text: shorten(`${label}\n\n${document.trim()}`, 4000),
    at: Number.isNaN(written) ? changedAt : written,
    ref: path,
    files: [path],
    intent: "architecture_decision",
    weight: isOver ? 0.2 : isOpen ? 0.4 : 0.9
  }
}

export const decisionRecords = ({ dateOf, texts }: Tree): ReadonlyArray<Finding> =>
  [...texts].filter(([path]) => isDecisionRecord(path)).map(([path, text]) => record(path, text, dateOf(path)))

const FIRM =
  /(^|[,;:] |\b(please|you|should|and|but) )(never|always|do not|don['’]t|avoid)\b(?! (have|need|know|want))|\bmust\b|^no \w+/i
const ADVICE =
  /^(please )?(use|prefer|run|keep|write|add|put|follow|make sure|ensure|only)\b|\b(should|is required|are required)\b/i
const ETIQUETTE =
  /conduct|licen[cs]e|\bcla\b|agreement|certificate|reporting|bug report|feature request|questions?\b|hesitate|worry|afraid|feel free|thank|welcome/i
const GENERAL = /^$|\b(contribut\w+|general|rules?|conventions?|guid\w+)\b/i
/** Such a sentence means nothing away from its neighbours. */
const DEPENDENT = /^(this|that|these|those|it|they|such|otherwise|then|here)\b|:$|\?$|\b(below|above|following)\b/i

const rulesIn = (path: string, document: string, at: number): ReadonlyArray<Finding> => {
  const scope = /^(\.github\/|\.claude\/|docs?\/)?$/.test(directoryOf(path)) ? "" : `In ${directoryOf(path)}: `
  const isForAgents = !/contributing|hacking/i.test(path)
  return sections(document)
    .filter(({ heading }) => !ETIQUETTE.test(heading))
    .flatMap(({ body, heading, line }) =>
      blocks(body).flatMap(({ isItem, offset, text }, index, all): ReadonlyArray<Finding> => {
        // An item under "Never:" says the opposite of what it says alone.
        const opener = all.slice(Math.max(index - 50, 0), index).findLast((block) => !block.isItem)?.text ?? heading
        const isProhibition = isItem && /\b(never|do not|don['’]?ts?|avoid)( do)?:?$/i.test(opener)
        const isListedRule = isItem && /\b(rules?|conventions?|style|guidelines|standards)\b/i.test(heading)
        const own = sentences(text)
        const start = own.findIndex((each) => (FIRM.test(each) || ADVICE.test(each)) && !DEPENDENT.test(each))
        if (start < 0 && !isProhibition && !isListedRule) return []
        const said = lead(
          isItem
            ? text
            : own
                .slice(start)
                .filter((each) => !each.endsWith(":"))
                .join(" "),
          220
        )
        const needsOpener = isProhibition || (isItem && /^(must|should)\b/i.test(said) && opener.endsWith(":"))
        const rule = needsOpener ? `${shorten(sentences(opener).at(-1) ?? "", 100).replace(/:$/, "")}: ${said}` : said
        if (rule.length < 12 || rule.endsWith(":") || ETIQUETTE.test(rule)) return []
        // Prose for people leans on its heading: "Must not patch" may hold only when adding a release.
        const topic = isForAgents || isProhibition || GENERAL.test(heading) ? "" : `${shorten(heading, 70)}: `
        const isFirm = isProhibition || sentences(rule).some((each) => FIRM.test(each))
        return [
          {
            key: scope + rule,
            kind: "decision",
            summary: scope + topic + rule,
            text: shorten(`Rule in ${path}${heading && `, under "${heading}"`}: ${needsOpener ? rule : text}`, 1000),
            at,
            ref: `${path}:${line + offset}`,
            files: [path],
            weight: ((isFirm ? 70 : 50) + (isForAgents ? 10 : 0) - (scope === "" ? 0 : 20)) / 100
          }
        ]
      })
    )
}

/** A rule that two guides share counts once. */
export const rules = ({ dateOf, texts }: Tree): ReadonlyArray<Finding> =>
  Array.dedupeWith(
    [...texts].filter(([path]) => isGuide(path)).flatMap(([path, text]) => rulesIn(path, text, dateOf(path))),
    (a, b) => a.key === b.key
  )
    .toSorted((a, b) => (b.weight ?? 0) - (a.weight ?? 0))
    .slice(0, MAX_RULES)
