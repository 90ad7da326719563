// The manual's reference tables, made from the definitions that Rick runs on.
import { Option } from "effect"
import { amountOf, LIMITS } from "../src/domain/limits.ts"
import { jsonSchemas } from "../src/domain/settings/jsonSchemas.ts"
import { commandTree } from "../src/programs/cli/main.ts"
import { describeTool } from "../src/programs/mcp/tools.ts"
import { AllTools } from "../src/programs/tools/toolkit.ts"

const INDENT = "&emsp;"
const code = (text) => `\`${text}\``

/** A description is plain text, apart from its code spans. */
const plain = (text = "") => text.replace(/`[^`]*`|[~$<*]/g, (found) => (found.length > 1 ? found : `\\${found}`))
const row = (cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`
const table = (head, rows) => [row(head), `|${"---|".repeat(head.length)}`, ...rows.map(row)].join("\n")

/** Of a value that may be written in several forms, the fullest. */
const formOf = (schema) => schema.anyOf?.find(({ type }) => type === "array") ?? schema.anyOf?.[0] ?? schema
const itemOf = ({ items }) => [items].flat()[0]

const typeOf = (schema) => {
  const form = formOf(schema)
  if (form.enum) return form.enum.map(code).join(", ")
  if (form.type === "array") return `list of ${typeOf(itemOf(form)).replace(/^\w+$/, "$&s")}`
  return form.title ?? (form.type === "object" ? "map" : form.type)
}

/** Every key of a JSON Schema, each followed by those inside it. */
const keysOf = (schema, prefix = "") => {
  const form = formOf(schema)
  if (form.type === "array") return keysOf(itemOf(form), prefix.replace(/\.$/, "[]."))
  if (form.additionalProperties) return keysOf(form.additionalProperties, `${prefix}NAME.`)
  return Object.entries(form.properties ?? {}).flatMap(([name, value]) => {
    const key = { key: prefix + name, type: typeOf(value), required: form.required?.includes(name) }
    return [{ ...key, description: value.description ?? "" }, ...keysOf(value, `${prefix}${name}.`)]
  })
}

/** An editor shows only a key's description, so that ends with the default. */
export const explain = (description) => description.split(/ ?Default: (.*?)\.?$/)

const keyRow = ({ description, key, required, type }) => {
  const [meaning, fallback] = explain(description)
  return [code(key), type, required ? "**required**" : plain(fallback), plain(meaning)]
}

const keyTable = (keys) => table(["Key", "Type", "Default", "Meaning"], keys.map(keyRow))

const argumentRow = ({ description, key, required, type }) => [
  INDENT + code(key),
  required ? `${type}, **required**` : type,
  plain(description)
]

const toolTable = (isWanted) =>
  table(
    ["Tool and its arguments", "Type", "Meaning"],
    Object.values(AllTools.tools)
      .map(describeTool)
      .filter(({ name }) => isWanted(name))
      .flatMap(({ description, inputSchema, name }) => [
        [`**${code(name)}**`, "", plain(description)],
        ...keysOf(inputSchema).map(argumentRow)
      ])
  )

const placeholderOf = ({ name, required, variadic }) => {
  const word = name.toUpperCase() + (variadic ? "…" : "")
  return required ? word : `[${word}]`
}

const flagRow = ({ aliases, description, name, type }) => [
  INDENT + [...aliases, `--${name}${type === "boolean" ? "" : ` ${type.toUpperCase()}`}`].map(code).join(", "),
  plain(Option.getOrUndefined(description))
]

const commandRows = (command, parent) => {
  const path = [...parent, command.name]
  const { args = [], description, flags } = command.buildHelpDoc(path)
  return [
    [`**${code([...path, ...args.map(placeholderOf)].join(" "))}**`, plain(description)],
    ...flags.map(flagRow),
    ...command.subcommands.flatMap(({ commands }) => commands).flatMap((each) => commandRows(each, path))
  ]
}

const commandTables = ({ commands, group }) =>
  `### ${group}\n\n${table(
    ["Command and its flags", "Does"],
    commands.flatMap((command) => commandRows(command, []))
  )}`

const nothing = () => {}
export const rick = commandTree({ serve: nothing, init: nothing, service: nothing })

const { config, workflow } = jsonSchemas()
export const settings = keysOf(config)

const TRACKER = /^rick_(jira|confluence|wave|project)/
const MEMORY = /^simple_rick_/

export const TABLES = {
  settings: keyTable(settings),
  "workflow keys": keyTable(keysOf(workflow).filter(({ key }) => !key.includes("."))),
  "step keys": keyTable(keysOf(workflow.properties.steps.additionalProperties)),
  commands: rick.subcommands.map(commandTables).join("\n\n"),
  "run tools": toolTable((name) => !TRACKER.test(name) && !MEMORY.test(name)),
  "tracker tools": toolTable((name) => TRACKER.test(name)),
  "memory tools": toolTable((name) => MEMORY.test(name)),
  limits: table(
    ["Input", "At most"],
    Object.values(LIMITS).map((limit) => [limit.description, amountOf(limit).replace(/\B(?=(\d{3})+ )/g, ",")])
  )
}

export const REGION = /^(<!-- npm run docs: (.+) -->\n)[^]*?^(<!-- end -->)$/gm

/** The page with each of its marked regions up to date. */
export const refreshed = (page) =>
  page.replace(REGION, (_, start, name, end) => {
    if (!(name in TABLES))
      throw new Error(`There is no table "${name}". Use one of: ${Object.keys(TABLES).join(", ")}.`)
    return `${start}\n${TABLES[name]}\n\n${end}`
  })
