/** Decodes the YAML files that users write. Every complaint names the file and the line. */
import { Predicate, Result, Schema, SchemaAST, SchemaIssue } from "effect"
import { closest } from "fastest-levenshtein"
import { type Document, type ErrorCode, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml"
import { Refused } from "../errors.ts"
import { asSeen } from "../text.ts"
import { slipIn, TOO_DEEP } from "./yamlSlips.ts"

type Path = ReadonlyArray<PropertyKey>

export interface YamlFile<A> {
  readonly value: A
  /** A complaint about the value at `path`. */
  readonly refuse: (path: Path, message: string) => Refused
}

const offsetOf = (document: Document, path: Path): number => {
  let node: unknown = document.contents
  let offset = 0
  for (const key of path) {
    const pair = isMap(node)
      ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
      : undefined
    node = isSeq(node) ? node.items[Number(key)] : pair?.value
    const marker = pair?.key ?? node
    if (isNode(marker)) offset = marker.range?.[0] ?? offset
  }
  return offset
}

/** A key with nothing after it is left out, except that a step is still a step, and a check needs its command. */
const withoutBlanks = (value: unknown, parent?: string): unknown =>
  Predicate.isObject(value)
    ? Object.fromEntries(
        Object.entries(value)
          .filter(([, entry]) => entry !== null || parent === "steps" || parent === "checks")
          .map(([key, entry]) => [key, withoutBlanks(entry ?? {}, key)])
      )
    : value

const KINDS: Partial<Record<SchemaAST.AST["_tag"], string>> = {
  Number: "a number, without quotes, units or separators",
  Boolean: "true or false, without quotes",
  String: "text, in quotes if it could be read as another value",
  Objects: "entries of the form `key: value`"
}

/** Where the parser's own words would not lead a person to the cause. */
const CAUSES: Partial<Record<ErrorCode, string>> = {
  BLOCK_AS_IMPLICIT_KEY: "This reads as a key inside a value. Check the indentation, and quote a value that has `: `.",
  MULTILINE_IMPLICIT_KEY: "Expected `key: value`, with a space after the colon. A comment starts with #.",
  MULTIPLE_DOCS: "A second document starts here. Delete the --- line.",
  RESOURCE_EXHAUSTION: TOO_DEEP
}

const formatIssue = SchemaIssue.makeFormatterStandardSchemaV1({
  leafHook: (issue) => {
    if (issue._tag === "MissingKey") return "This key is required"
    if (issue._tag === "InvalidType" && issue.ast.annotations?.expected)
      return `Expected ${issue.ast.annotations.expected}`
    if (issue._tag === "InvalidType" && KINDS[issue.ast._tag]) return `Expected ${KINDS[issue.ast._tag]}`
    if (issue._tag !== "UnexpectedKey" || !SchemaAST.isObjects(issue.ast)) return SchemaIssue.defaultLeafHook(issue)
    return UNKNOWN_KEY + issue.ast.propertySignatures.map((property) => String(property.name)).join(", ")
  }
})
const UNKNOWN_KEY = "Valid keys: "

const explain = (issue: SchemaIssue.Issue): { readonly path: Path; readonly message: string } => {
  const { issues } = formatIssue(issue)
  // A misspelt key also shows up as a missing one, and the misspelling is the cause.
  const first = issues.find(({ message }) => message.startsWith(UNKNOWN_KEY)) ?? issues[0]
  const path = (first?.path ?? []).map((segment) => (typeof segment === "object" ? segment.key : segment))
  const message = first?.message ?? "Invalid value"
  if (path.length === 0)
    return { path, message: "Expected lines of the form `key: value`, with a space after the colon." }
  if (!message.startsWith(UNKNOWN_KEY)) return { path, message: `${path.join(".")}: ${message}.` }
  const nearest = closest(String(path.at(-1)).toLowerCase(), message.slice(UNKNOWN_KEY.length).split(", "))
  return { path, message: `Unknown key "${path.join(".")}". The nearest is "${nearest}". ${message}.` }
}

export const decodeYaml = <A>(
  schema: Schema.Decoder<A>,
  file: string,
  text: string
): Result.Result<YamlFile<A>, Refused> => {
  const lineCounter = new LineCounter()
  const document = parseDocument(asSeen(text), { lineCounter, prettyErrors: false, merge: true, uniqueKeys: false })
  const at = (offset: number, message: string): Refused =>
    new Refused({ message: `${file}:${lineCounter.linePos(offset).line}: ${message}` })
  const refuse = (path: Path, message: string): Refused => at(offsetOf(document, path), message)

  const fence = asSeen(text).search(/^```/m)
  if (fence >= 0) return Result.fail(at(fence, "This is a Markdown fence, not YAML. Delete the ``` lines."))
  const [error] = document.errors
  if (error) return Result.fail(at(error.pos[0], CAUSES[error.code] ?? `${error.message}. Fix the YAML and try again.`))
  const slip = slipIn(document.contents)
  if (slip) return Result.fail(at(slip.offset, slip.message))
  return Result.try({
    try: (): unknown => document.toJS({ maxAliasCount: -1 }) ?? {},
    catch: (cause) => at(0, `${cause instanceof Error ? cause.message : cause}. Fix the YAML and try again.`)
  }).pipe(
    Result.flatMap((data) =>
      Schema.decodeUnknownResult(schema)(withoutBlanks(data), { onExcessProperty: "error", errors: "all" }).pipe(
        Result.mapError(({ issue }) => explain(issue)),
        Result.mapError(({ message, path }) => refuse(path, message))
      )
    ),
    Result.map((value) => ({ value, refuse }))
  )
}
