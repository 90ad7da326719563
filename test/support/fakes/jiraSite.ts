// What the fake Jira holds, and how a test seeds and reads it.
import { richOf, SCHEMAS, systemFields, textOf } from "./jiraFields.ts"

export const TYPES = ["Epic", "Story", "Task", "Bug", "Sub-task"]
export const LINK_TYPES = [
  { id: "1", name: "Blocks", outward: "blocks", inward: "is blocked by" },
  { id: "2", name: "Relates", outward: "relates to", inward: "relates to" },
  { id: "3", name: "Duplicate", outward: "duplicates", inward: "is duplicated by" }
]

export const jiraSite = ({ edition, projects, components }) => {
  const isCloud = edition === "cloud"
  const fields = systemFields(components)
  const tickets = []
  const links = []
  const counters = {}
  const formerKeys = new Map()
  let lastId = 10_000
  const nextId = () => String(++lastId)
  const nextKey = (project) => `${project}-${(counters[project] = (counters[project] ?? 0) + 1)}`
  const find = (key) => tickets.find((it) => it.key === key || it.id === key) ?? formerKeys.get(key)

  const ticket = (key) => {
    const found = find(key)
    if (!found) throw new Error(`The fake Jira has no ${key}.`)
    return found
  }
  const fieldNamed = (name) => fields.find((it) => it.name === name || it.id === name)

  const addField = ({ name, type = "text", ...rest }) => {
    const id = `customfield_${nextId()}`
    fields.push({ id, name, kind: type, schema: SCHEMAS[type], ...rest })
    return id
  }
  if (!isCloud) {
    addField({ name: "Epic Link", type: "epicLink", types: ["Story", "Task", "Bug"] })
    addField({ name: "Epic Name", type: "epicName", types: ["Epic"], required: true })
  }

  const addComment = (key, body, { author = "reviewer", properties = [] } = {}) => {
    const rich = richOf(body, isCloud)
    const comment = { id: nextId(), author, body: rich, text: textOf(rich), properties }
    ticket(key).comments.push(comment)
    return comment
  }

  const add = ({
    key,
    project = key?.split("-")[0] ?? projects[0],
    description,
    comments = [],
    fields = {},
    ...rest
  } = {}) => {
    if (!projects.includes(project)) projects.push(project)
    if (key) counters[project] = Math.max(counters[project] ?? 0, Number(key.split("-")[1]))
    const made = {
      id: nextId(),
      key: key ?? nextKey(project),
      project,
      type: "Task",
      summary: "A ticket",
      status: "To Do",
      assignee: null,
      parent: null,
      labels: [],
      components: [],
      description: richOf(description, isCloud),
      comments: [],
      webLinks: [],
      ...rest
    }
    Object.defineProperty(made, "text", { get: () => textOf(made.description) })
    for (const [name, value] of Object.entries(fields)) {
      const field = fieldNamed(name)
      made[field.id] = field.kind === "textarea" ? richOf(value, isCloud) : value
    }
    tickets.push(made)
    for (const comment of comments) addComment(made.key, comment)
    return made.key
  }

  const site = { isCloud, projects, fields, find, nextId, users: ["rick", "maintainer", "reviewer"], denied: new Set() }
  site.controls = {
    /**
     * Every ticket, oldest first, to read or to change: `{ key, project, type, summary, description, text, status,
     * assignee, parent, labels, components, comments: [{ id, author, body, text }], webLinks: [{ url, title }] }`.
     * `description` and `body` are ADF or wiki markup, and `text` is their words. `parent` is the epic in both editions.
     */
    tickets,
    ticket,
    /** Every link, as `{ id, from, type, to }`: for the type `Blocks`, `from` blocks `to`. */
    links,
    /** Seeds a ticket from any of those properties, with `comments` as texts and `fields` by name. Returns its key. */
    add,
    addComment,
    link: (from, type, to) => void links.push({ id: nextId(), from, type, to }),
    /** `{ name, type: "text" | "textarea" | "number" | "option" | "options", options?, required?, types? }`. Returns its id. */
    addField,
    /** Takes a field off the create and edit screens. */
    hideField: (name) => void (fieldNamed(name).types = []),
    /** A field's value, with rich text as its words. */
    field: (key, name) => {
      const { id, kind } = fieldNamed(name)
      const value = ticket(key)[id] ?? null
      return kind === "textarea" && value !== null ? textOf(value) : value
    },
    /** Moves a ticket to another project, and returns its new key. */
    moveTo: (key, project) => {
      const moved = ticket(key)
      if (!projects.includes(project)) projects.push(project)
      formerKeys.set(key, Object.assign(moved, { project, key: nextKey(project) }))
      for (const holder of [...links, ...tickets])
        for (const end of ["from", "to", "parent"]) if (holder[end] === key) holder[end] = moved.key
      return moved.key
    },
    remove: (key) => void tickets.splice(tickets.indexOf(ticket(key)), 1),
    /** Takes permissions away, such as `CREATE_ISSUES`. */
    deny: (...permissions) => permissions.forEach((it) => site.denied.add(it)),
    /** From now on the token counts for nothing. */
    revokeToken: () => void (site.isRevoked = true),
    /** Search sees the tickets as they are now, until the function that this returns is called. */
    lagSearch: () => {
      site.index = structuredClone(tickets)
      return () => void (site.index = undefined)
    }
  }
  return site
}
