/** The one function that takes secrets out of text. It imports no Effect, so that it loads quickly anywhere. */
import { rules } from "@secretlint/secretlint-rule-preset-recommend"
import type { SecretLintRuleContext, SecretLintSourceCode } from "@secretlint/types"

type Range = readonly [start: number, end: number]

export const REDACTED = "[REDACTED]"

/** What secretlint misses. The first group is the secret. Code such as `token = read()` is left alone. */
const patterns: ReadonlyArray<RegExp> = [
  // Under a name in capitals, or a dotted one, whatever is not code.
  /(?:PASSWORD|PASSWD|_PASS|SECRET|(?:API|ACCESS|SECRET|PRIVATE|AUTH)_?(?:KEY|TOKEN)|\.password(?==))["']?[ \t]{0,3}(?::[ \t]{1,3}|=[ \t]{0,3})["']?(?![$<{[(%=]|process\.|os\.|(?:string|str|undefined|null|None)\b|[\w.]{0,80}[([])([^\s"'`]{4,})/dg,
  // `SORT_KEY=created_at` is no secret, so under such a name the value must look like one.
  /(?:TOKEN|_KEY)=["']?(?![$<{[(%])(?=[^\s"'`]{0,200}(?:\d|[a-z][A-Z]))([^\s"'`]{10,})/dg,
  // Under any other spelling, a value that mixes letters and digits.
  /(?:password|passwd|secret|token|(?:api|secret|access)[_-]?key)["']?(?:[ \t]{0,3}[:=][ \t]{0,3}|(?<=_authToken) )["']?(?![$<{[(%=]|[\w.]{0,80}[([])(?=[^\s"'&]{0,200}\d)(?=[^\s"'&]{0,200}[a-z])([^\s"'`&]{8,})/dgi,
  /(?:--(?:password|token|api-key|secret)[= ]|\bsshpass -p ?|\bmysql\w* [^\n|;]{0,200}?(?<= )-p|\bredis-cli [^\n|;]{0,200}?-a |\bdocker login [^\n|;]{0,200}?-p |\bcurl [^\n|;]{0,200}?(?:-u|--user) ["']?[^\s:]{1,80}:)["']?(?![$<{-])([^\s"'`]{3,})/dg,
  /\b[Cc]ookie: ([\w.-]{1,80}=[^\n"']{6,})/dg,
  /\b(?:Bearer|Basic) (?=[\w.~+/-]{0,200}[\d=])([\w.~+/=-]{16,})/dg,
  /\b(AIza[\w-]{35}|ATATT[\w=-]{20,}|pa-[\w-]{40,}|sk-[\w-]{32,}|(?:AKIA|ASIA)[A-Z0-9]{16})/dg,
  // secretlint knows a private key only when it is whole and bare, which it is not in a diff or in `head`'s output.
  /(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:(?:[-+\s]|\\n)*[\w+/=]{16,})+)/dg
]

/**
 * For each of secretlint's rules, something that every secret it finds contains, in either case. One search for all of
 * these spares most texts the scanners. A rule that is not listed always runs. Check the list when secretlint is upgraded.
 */
const clues: Readonly<Record<string, RegExp>> = {
  "1password": /ops_ey/,
  anthropic: /sk-ant-/,
  aws: /secret_?access_?key/,
  basicauth: /:\/\/[\w-]{1,256}:/,
  cloudflare: /cf(?:k|ut|at)_/,
  "database-connection-string": /mongodb|mysql|postgres/,
  databricks: /dapi/,
  docker: /dckr_pat_/,
  figma: /figd_/,
  github: /gh[pousr]_|github_pat_/,
  gitlab: /glpat-/,
  grafana: /glc_|glsa_/,
  groq: /gsk_/,
  "hashicorp-vault": /hv[sbr]\./,
  huggingface: /hf_/,
  linear: /lin_api_/,
  notion: /ntn_/,
  npm: /npm_/,
  openai: /T3BlbkFJ/,
  privatekey: /PRIVATE KEY/,
  sendgrid: /SG\./,
  shopify: /shp(?:pa|ca|at|ss)_/,
  slack: /xox[bpaor]-|xapp-|hooks\.slack\.com/,
  stripe: /k_(?:live|test)_/,
  tailscale: /tskey-/,
  vercel: /vc[piark]_/
}

const anyClue = new RegExp(
  Object.values(clues)
    .map((clue) => clue.source)
    .join("|"),
  "i"
)

let found: Array<Range> = []

const context: SecretLintRuleContext = {
  sharedOptions: {},
  createTranslator: () => (messageId) => ({ message: "", messageId: String(messageId), data: undefined }),
  report: ({ range }) => void found.push([range[0] ?? 0, range[1] ?? 0]),
  ignore: () => undefined
}

// The scanners are called directly: secretlint's core is asynchronous, and lets a comment in the text switch it off.
const scanners = rules
  .filter((rule) => rule.meta.type === "scanner")
  .map((rule) => ({
    ...rule.create(context, {}),
    hasClue: rule.meta.id.replace("@secretlint/secretlint-rule-", "") in clues
  }))

const secretsIn = (content: string): ReadonlyArray<Range> => {
  found = []
  // Scanners read only these fields; the rest of the interface serves secretlint's reports.
  const source = { content, ext: "", filePath: undefined } as SecretLintSourceCode
  const isSuspect = anyClue.test(content)
  for (const scanner of scanners) if (isSuspect || !scanner.hasClue) void scanner.file?.(source)
  for (const pattern of patterns) {
    // `matchAll` first copies its pattern, which costs more than searching a short text.
    if (content.search(pattern) === -1) continue
    for (const match of content.matchAll(pattern)) if (match.indices?.[1]) found.push(match.indices[1])
  }
  // Not toSorted, because the hook runs on Node 18.
  return found.sort((a, b) => a[0] - b[0])
}

export const redact = (text: string): string => {
  let result = ""
  let position = 0
  for (const [start, end] of secretsIn(text)) {
    if (start >= position) result += text.slice(position, start) + REDACTED
    // Some rules report a range that stops short, so each one extends to the end of its token.
    position = Math.max(position, end)
    while (position < text.length && !/[\s"'`,;)\]}>]/.test(text.charAt(position))) position++
  }
  return result + text.slice(position)
}

/** String by string, since JSON's escapes would hide a secret from the rules. */
export const redactedJson = (value: unknown): string =>
  JSON.stringify(value, (_key, each) => (typeof each === "string" ? redact(each).toWellFormed() : each))
