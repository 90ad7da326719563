// The fake Jira's fields: what each one holds, and what it refuses.
import { createRequire } from "node:module"

const require = createRequire(import.meta.url)
let validateAdf

const isAdf = (value) => {
  const Ajv = require("ajv-draft-04")
  validateAdf ??= new Ajv({ strict: false }).compile(require("@atlaskit/adf-schema/json-schema/v1/full.json"))
  return validateAdf(value)
}

/** The words of ADF or wiki markup, with the targets of its links. */
export const textOf = (rich) => {
  if (typeof rich !== "object" || rich === null) return rich ?? ""
  if (rich.type === "hardBreak") return "\n"
  const href = rich.marks?.find(({ type }) => type === "link")?.attrs.href
  if (rich.type === "text") return href && href !== rich.text ? `${rich.text} (${href})` : rich.text
  return (rich.content ?? []).map(textOf).join(["paragraph", "heading"].includes(rich.type) ? "" : "\n")
}

/** Plain text as the edition stores it. ADF passes through. */
export const richOf = (text, isCloud) => {
  if (!text) return null
  if (!isCloud || typeof text !== "string") return text
  const paragraphs = text.split(/\n+/).filter(Boolean)
  const content = paragraphs.map((line) => ({ type: "paragraph", content: [{ type: "text", text: line }] }))
  return { type: "doc", version: 1, content }
}

export const richProblem = (value, isCloud) => {
  if (isCloud && !isAdf(value))
    return "Operation value must be an Atlassian Document (see the Atlassian Document Format)"
  if (!isCloud && typeof value !== "string") return "Operation value must be a string"
  if (textOf(value).length > 32_767)
    return "The entered text is too long. It exceeds the allowed limit of 32,767 characters."
}

const CUSTOM = "com.atlassian.jira.plugin.system.customfieldtypes"
export const SCHEMAS = {
  text: { type: "string", custom: `${CUSTOM}:textfield` },
  textarea: { type: "string", custom: `${CUSTOM}:textarea` },
  number: { type: "number", custom: `${CUSTOM}:float` },
  option: { type: "option", custom: `${CUSTOM}:select` },
  options: { type: "array", items: "option", custom: `${CUSTOM}:multiselect` },
  epicLink: { type: "any", custom: "com.pyxis.greenhopper.jira:gh-epic-link" },
  epicName: { type: "string", custom: "com.pyxis.greenhopper.jira:gh-epic-label" }
}

export const systemFields = (components) =>
  [
    { id: "project", name: "Project", kind: "given", schema: { type: "project" }, required: true },
    { id: "issuetype", name: "Issue Type", kind: "given", schema: { type: "issuetype" }, required: true },
    { id: "summary", name: "Summary", kind: "summary", schema: { type: "string" }, required: true },
    { id: "description", name: "Description", kind: "textarea", schema: { type: "string" } },
    { id: "labels", name: "Labels", kind: "labels", schema: { type: "array", items: "string" } },
    {
      id: "components",
      name: "Components",
      kind: "names",
      schema: { type: "array", items: "component" },
      options: components
    },
    {
      id: "priority",
      name: "Priority",
      kind: "name",
      schema: { type: "priority" },
      options: ["High", "Medium", "Low"]
    },
    { id: "assignee", name: "Assignee", kind: "user", schema: { type: "user" } },
    { id: "parent", name: "Parent", kind: "parent", schema: { type: "issuelink" } }
  ].map((field) => ({ ...field, schema: { ...field.schema, system: field.id } }))

export class BadValue extends Error {}
const refuse = (message) => {
  throw new BadValue(message)
}

/** What is stored for a value that arrives. `site` has `isCloud`, `users` and `find(key)`. */
export const stored = (field, value, site) => {
  const list = () => (Array.isArray(value) ? value : refuse("data was not an array"))
  const text = (it) => (typeof it === "string" ? it : refuse("Operation value must be a string"))
  const chosen = (property) => (it) =>
    field.options.includes(it?.[property]) ? it[property] : refuse(`Specify a valid '${property}' for ${field.name}`)
  if (value === null && !field.required) return field.schema.type === "array" ? [] : null
  switch (field.kind) {
    case "summary":
      if (/[\r\n]/.test(text(value))) refuse("The summary is invalid because it contains newline characters.")
      if (value.length > 255) refuse("Summary must be less than 255 characters.")
      return value.trim() || refuse("You must specify a summary of the issue.")
    case "textarea": {
      const problem = richProblem(value, site.isCloud)
      return problem ? refuse(problem) : value
    }
    case "number":
      return typeof value === "number" ? value : refuse("Operation value must be a number")
    case "labels":
      return list().map((it) =>
        /\s/.test(text(it)) ? refuse(`The label '${it}' contains spaces which is invalid.`) : it
      )
    case "option":
      return chosen("value")(value)
    case "options":
      return list().map(chosen("value"))
    case "name":
      return chosen("name")(value)
    case "names":
      return list().map(chosen("name"))
    case "user":
      return (
        site.users.find((name) => (site.isCloud ? `id-${name}` === value.accountId : name === value.name)) ??
        refuse("The user does not exist.")
      )
    case "parent":
      return site.find(value.key)?.key ?? refuse("Could not find issue by id or key.")
    case "epicLink":
      return site.find(text(value))?.type === "Epic" ? value : refuse("The issue is not an epic.")
    default:
      return text(value)
  }
}

export const userOf = (name, isCloud) => ({ displayName: name, ...(isCloud ? { accountId: `id-${name}` } : { name }) })

/** A stored value as Jira gives it. */
export const shown = (field, value, isCloud) => {
  if (value === undefined || value === null) return null
  if (field.kind === "user") return userOf(value, isCloud)
  if (!field.options) return value
  const one = (it) => ({
    id: String(field.options.indexOf(it)),
    [field.kind.startsWith("option") ? "value" : "name"]: it
  })
  return Array.isArray(value) ? value.map(one) : one(value)
}

/** A field as the create and edit screens describe it. */
export const described = (field, isCloud) => ({
  ...(isCloud && { key: field.id }),
  name: field.name,
  required: field.required ?? false,
  hasDefaultValue: false,
  operations: ["set"],
  schema: field.schema,
  allowedValues: field.options && shown(field, field.options, isCloud)
})
