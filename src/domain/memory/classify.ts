/** What can be told about a text without a model: what it was for, what it is about, and what it names. */
import { hash64 } from "effect/encoding/Fnv1a"
import { LIMITS } from "../limits.ts"
import { clip, headline } from "../text.ts"
import type { Chunk, Draft, Intent } from "./chunk.ts"

/** The first that matches wins, so the more specific come first. */
const INTENTS: ReadonlyArray<readonly [Intent, RegExp]> = [
  [
    "error_diagnosis",
    /\b(why (does|is|do|did|are)\b.{0,80}(fail|crash|hang|break|error|slow)|debug|diagnos|investigat|root cause|stack ?trace)/i
  ],
  ["bugfix", /\b(fix(e[sd]|ing)?|bugs?|broken|regression|crash(es)?|repair|(doesn't|does not|not) work)\b/i],
  [
    "architecture_decision",
    /\b(decid(e|ed)|decision|architecture|trade-?offs?|instead of|(switch|migrat)(e|ed|ing)? (from|to))\b/i
  ],
  ["refactor", /\b(refactor|renam(e|ed|ing)|clean ?up|extract|simplif|restructur|deduplicat)/i],
  ["question", /^\W*(what|how|why|where|when|which|who|is|are|does|explain)\b[^]*\?|\?\s*$/i],
  [
    "config",
    /\b(config(ur\w+)?|settings?|environment variables?|upgrade|bump|dependenc(y|ies)|install|dockerfile|CI)\b/i
  ],
  ["new_feature", /\b(add(s|ed)?|implement|creat(e|ed)|introduce|build|new|support)\b/i]
]

const DOMAINS: ReadonlyArray<readonly [string, RegExp]> = [
  ["auth", /\b(auth\w*|login|oauth|jwt|password|permissions?)\b/gi],
  ["database", /\b(sql\w*|postgres\w*|database|migrations?|schema|redis|orm)\b/gi],
  ["api", /\b(api|endpoints?|routes?|http|grpc|graphql|rest)\b/gi],
  ["ui", /\b(ui|css|components?|react|svelte|vue|[jt]sx|html|button)\b/gi],
  ["infrastructure", /\b(docker\w*|deploy\w*|kubernetes|terraform|ci|pipeline)\b/gi],
  ["testing", /\b(tests?|spec|coverage|fixtures?|mocks?)\b/gi],
  ["docs", /\b(docs?|readme|documentation|changelog)\b/gi]
]

const SCANNED = 4000

export const intentOf = (text: string): Intent =>
  INTENTS.find(([, pattern]) => pattern.test(text.slice(0, 600)))?.[0] ?? "feature_change"

const domainOf = (text: string): string => {
  const scores = DOMAINS.map(([name, pattern]) => ({ name, count: text.slice(0, SCANNED).match(pattern)?.length ?? 0 }))
  return scores.reduce((best, each) => (each.count > best.count ? each : best), { name: "general", count: 0 }).name
}

const FILE =
  /(?<![\w./:@-])(?:[\w.-]{1,60}\/){0,8}[\w-][\w.-]{0,60}\.(?:[cm]?[jt]sx?|py|rs|go|java|kt|rb|php|cs|cpp|swift|sql|sh|md|json|ya?ml|toml|css|html|svelte|vue|txt)(?![\w/])/g
const ERROR =
  /\b(?:[A-Z]\w{1,60}(?:Error|Exception)|E(?:NOENT|ACCES|PERM|PIPE|CONN[A-Z]+|ADDRINUSE|TIMEDOUT)|ERR_[A-Z_]+|TS\d{4,5})\b/g
const SYMBOL = /\b(?:[a-z]{2,30}(?:[A-Z][a-z\d]+)+|(?:[A-Z][a-z\d]+){2,}|[a-z]{2,30}(?:_[a-z\d]{2,30})+)\b(?![./-]\w)/g

const distinct = (text: string, pattern: RegExp, most: number): ReadonlyArray<string> =>
  [...new Set(text.slice(0, SCANNED).match(pattern))].slice(0, most)

export const fileEntity = (path: string): string => `file:${path}`

/** Each as `file:…`, `error:…` or `symbol:…`. */
export const entitiesOf = ({ files, text }: Pick<Chunk, "files" | "text">): ReadonlyArray<string> => {
  const errors = distinct(text, ERROR, 4)
  const named = distinct(text, FILE, 8).filter((name) => !/^[A-Z][a-z]+\.js$/.test(name))
  return [
    ...[...new Set([...files.slice(0, 20), ...named])].map(fileEntity),
    ...errors.map((name) => `error:${name}`),
    ...distinct(text, SYMBOL, 8).flatMap((name) => (errors.includes(name) ? [] : [`symbol:${name}`]))
  ]
}

/** Twelve hex digits: short enough to cite, and long enough for a project. The key is hashed twice to spread similar ones. */
export const idOf = (key: string): string => {
  const hash = hash64(hash64(key).toString())
  return BigInt.asUintN(48, hash ^ (hash >> 48n))
    .toString(16)
    .padStart(12, "0")
}

/** `scrub` takes out secrets, and runs before anything is cut. */
export const toChunk = (draft: Draft, scrub: (text: string) => string): Chunk => {
  const text = clip(scrub(draft.text).trim(), LIMITS.memoryText.most)
  const label = (value: string | null | undefined): string | null =>
    value === undefined || value === null ? null : scrub(value)
  return {
    id: draft.id ?? idOf(draft.key),
    kind: draft.kind,
    state: draft.state ?? "active",
    text,
    summary: draft.summary === undefined ? headline(text, 240) : scrub(draft.summary),
    intent: draft.intent ?? (draft.kind === "decision" ? "architecture_decision" : intentOf(text)),
    domain: draft.domain ?? domainOf(text),
    at: draft.at,
    source: draft.source,
    ref: label(draft.ref),
    session: label(draft.session),
    role: label(draft.role),
    branch: draft.branch ?? null,
    commit: draft.commit ?? null,
    files: draft.files ?? [],
    weight: draft.weight ?? 0.5,
    ...(draft.lesson && { lesson: draft.lesson })
  }
}
