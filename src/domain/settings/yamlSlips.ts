/** Finds what is valid YAML and yet not what its writer meant, and what is too large once its aliases are written out. */
import { isAlias, isCollection, isMap, isNode, isPair, isScalar, type Node, type YAMLMap } from "yaml"
import { LIMITS, pastLimit } from "../limits.ts"

export interface Slip {
  readonly offset: number
  readonly message: string
}

interface Size {
  readonly values: number
  readonly depth: number
}

export const TOO_DEEP = pastLimit("The nesting", LIMITS.yamlDepth)

const CURLY = /^’|[“”„‘]/
const IS_PROSE = "description"

const at = (node: unknown, message: string): Slip => ({ offset: (isNode(node) && node.range?.[0]) || 0, message })

/** The parser's own search for equal keys takes quadratic time. */
const slipInKeys = ({ flow, items }: YAMLMap): Slip | undefined => {
  const seen = new Set<string>()
  for (const { key, value } of items) {
    if (!isScalar(key)) return at(key, "Expected a key. Put a value that starts with { or [ in quotes.")
    // In `{ test:npm test }` and `{ usd: 2,5 }`, YAML sees keys that have no value.
    if (flow && value === null)
      return at(key, "An entry in { } has no value. Put a space after each colon, and quote a value that has a comma.")
    const name = String(key.source)
    if (seen.has(name)) return at(key, `The key "${name}" appears twice. Keep one.`)
    seen.add(name)
  }
  return undefined
}

const slipInNode = (node: Node, key: unknown): Slip | undefined => {
  // `! grep TODO` would lose its `!`, and pass where it should fail.
  if (node.tag !== undefined && !node.tag.startsWith("tag:yaml.org"))
    return at(node, "YAML reads a leading ! as a tag. Put the whole value in quotes.")
  if (isMap(node)) return slipInKeys(node)
  return isScalar(node) && node.type === "PLAIN" && key !== IS_PROSE && CURLY.test(node.source ?? "")
    ? at(node, "This has curly quotes. Make them straight, or keep them by putting the whole value in straight quotes.")
    : undefined
}

export const slipIn = (root: unknown): Slip | undefined => {
  /** An anchor has no size until its value has ended. */
  const anchors = new Map<string, Size | undefined>()
  let aliases = 0

  const follow = (name: string, node: Node): Size | Slip => {
    if (++aliases > LIMITS.yamlAliases.most) return at(node, pastLimit("The file", LIMITS.yamlAliases))
    if (!anchors.has(name))
      return at(node, `YAML reads a leading * as an alias, and there is no anchor &${name}. Put the value in quotes.`)
    return anchors.get(name) ?? at(node, `The alias *${name} is inside its own anchor. Remove it.`)
  }

  const measure = (node: unknown, above: number, key?: unknown): Size | Slip => {
    if (isPair(node)) return measure(node.value, above, isScalar(node.key) ? node.key.value : undefined)
    if (!isNode(node)) return { values: 1, depth: 0 }
    if (isAlias(node)) return follow(node.source, node)
    const slip = slipInNode(node, key)
    if (slip) return slip
    if (node.anchor) anchors.set(node.anchor, undefined)
    let size = { values: 1, depth: isCollection(node) ? 1 : 0 }
    for (const item of isCollection(node) ? node.items : []) {
      const inner = above < LIMITS.yamlDepth.most ? measure(item, above + 1) : at(node, TOO_DEEP)
      if ("message" in inner) return inner
      size = { values: size.values + inner.values, depth: Math.max(size.depth, inner.depth + 1) }
    }
    if (above + size.depth > LIMITS.yamlDepth.most) return at(node, TOO_DEEP)
    if (size.values > LIMITS.yamlValues.most) return at(node, pastLimit("The file", LIMITS.yamlValues))
    if (node.anchor) anchors.set(node.anchor, size)
    return size
  }

  const found = measure(root, 0)
  return "message" in found ? found : undefined
}
