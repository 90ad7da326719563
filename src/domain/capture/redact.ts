/** The one function that takes secrets out of text. It imports no Effect, so that it loads quickly anywhere. */
import { rules } from "@secretlint/secretlint-rule-preset-recommend"
import type { SecretLintRuleContext, SecretLintSourceCode } from "@secretlint/types"

type Range = readonly [start: number, end: number]

export const REDACTED = "[REDACTED]"

/** What secretlint misses. The first group is the secret. Code such as `token = read()` is left alone. */
const patterns: ReadonlyArray<RegExp> = [
  /(?:PASSWORD|PASSWD|SECRET|TOKEN|_KEY|APIKEY)=["']?(?![$<{[(%])([^\s"'`]{4,})/dg,
  /(?:password|passwd|secret|token|api[_-]?key)["']?[ \t]{0,3}[:=][ \t]{0,3}["'](?![$<{[])(?=[^\s"']{0,200}\d)([^\s"']{8,})["']/dgi,
  /\b(?:Bearer|Basic) (?=[\w.~+/-]{0,200}[\d=])([\w.~+/=-]{16,})/dg,
  /\b(AIza[\w-]{35}|ATATT[\w=-]{20,}|pa-[\w-]{40,}|sk-[\w-]{32,}|(?:AKIA|ASIA)[A-Z0-9]{16})/dg
]

let found: Array<Range> = []

const context: SecretLintRuleContext = {
  sharedOptions: {},
  createTranslator: () => (messageId) => ({ message: "", messageId: String(messageId), data: undefined }),
  report: ({ range }) => void found.push([range[0] ?? 0, range[1] ?? 0]),
  ignore: () => undefined
}

// The scanners are called directly: secretlint's core is asynchronous, and lets a comment in the text switch it off.
const scanners = rules.filter((rule) => rule.meta.type === "scanner").map((rule) => rule.create(context, {}))

const secretsIn = (content: string): ReadonlyArray<Range> => {
  found = []
  // Scanners read only these fields; the rest of the interface serves secretlint's reports.
  const source = { content, ext: "", filePath: undefined } as SecretLintSourceCode
  for (const scanner of scanners) void scanner.file?.(source)
  for (const pattern of patterns) {
    for (const match of content.matchAll(pattern)) if (match.indices?.[1]) found.push(match.indices[1])
  }
  return found.toSorted((a, b) => a[0] - b[0])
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
