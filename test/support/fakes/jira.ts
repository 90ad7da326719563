// A stateful Jira Cloud or Data Center on loopback. jiraSite.ts lists the ways to seed and read it.
import { BadValue, described, richProblem, shown, stored, textOf, userOf } from "./jiraFields.ts"
import { BadQuery, parseQuery } from "./jiraQuery.ts"
import { jiraSite, LINK_TYPES, TYPES } from "./jiraSite.ts"
import { fakeServer } from "./server.ts"

const EMAIL = "rick@example.com"
const TOKEN = "fake-jira-token-0123456789"
const STATUSES = { "To Do": "new", "In Progress": "indeterminate", "In Review": "indeterminate", Done: "done" }
const CATEGORIES = { new: "To Do", indeterminate: "In Progress", done: "Done" }
const PERMISSIONS = "BROWSE_PROJECTS CREATE_ISSUES EDIT_ISSUES ADD_COMMENTS TRANSITION_ISSUES LINK_ISSUES".split(" ")

const refusal = (status, message) => ({ status, body: { errorMessages: [message], errors: {} } })
const badFields = (errors) => ({ status: 400, body: { errorMessages: [], errors } })
const NO_TICKET = refusal(404, "Issue does not exist or you do not have permission to see it.")
const NO_PROJECT = refusal(404, "No project could be found with that key.")

/**
 * Serves until the test ends, with all that `fakeServer` gives. `statuses` maps each name to its category's key. With
 * `needsResolution`, a move to a status that is done must name a resolution. Data Center has the context path `/jira`.
 */
export const fakeJira = async ({
  edition = "cloud",
  projects = ["ACME"],
  components = ["api", "web"],
  statuses = STATUSES,
  needsResolution = false,
  pageSize = 3
} = {}) => {
  const site = jiraSite({ edition, projects: [...projects], components })
  const { isCloud, fields, find, controls } = site
  const { tickets, links } = controls
  const context = isCloud ? "" : "/jira"
  const api = isCloud ? "/rest/api/3" : "/jira/rest/api/2"
  const authorization = isCloud ? `Basic ${btoa(`${EMAIL}:${TOKEN}`)}` : `Bearer ${TOKEN}`
  const epicLink = fields.find(({ kind }) => kind === "epicLink")

  const isKnown = (request) => request.headers.authorization === authorization && !site.isRevoked
  const seen = (request, key) => (isKnown(request) ? find(key) : undefined)
  const hasProject = (request, key) => isKnown(request) && site.projects.includes(key)
  const denial = (permission) =>
    site.denied.has(permission) && refusal(403, `You do not have the ${permission} permission.`)
  const onTicket = (handle, permission) => (request) => {
    const ticket = seen(request, request.params.key)
    return ticket ? denial(permission) || handle(ticket, request) : NO_TICKET
  }
  const pageOf = (items, { startAt = 0, maxResults = 50 }, name) => {
    const [from, size] = [Number(startAt), Math.min(Number(maxResults), pageSize)]
    return { startAt: from, maxResults: size, total: items.length, [name]: items.slice(from, from + size) }
  }

  const statusOf = (name) => ({ name, statusCategory: { key: statuses[name], name: CATEGORIES[statuses[name]] } })
  const typeOf = (name) => ({ id: String(TYPES.indexOf(name) + 1), name, subtask: name === "Sub-task" })
  const brief = ({ id, key, summary, status, type }) => ({
    id,
    key,
    fields: { summary, status: statusOf(status), issuetype: typeOf(type) }
  })
  const hasParent = (ticket) => ticket.parent !== null && (isCloud || ticket.type === "Sub-task")
  const epicOf = (ticket) => (hasParent(ticket) ? null : ticket.parent)
  const linksOf = ({ key }) =>
    links
      .filter(({ from, to }) => (from === key || to === key) && find(from) && find(to))
      .map(({ id, from, type, to }) => ({
        id,
        type: LINK_TYPES.find(({ name }) => name === type),
        ...(from === key ? { outwardIssue: brief(find(to)) } : { inwardIssue: brief(find(from)) })
      }))
  const issueOf = (ticket, wanted) => {
    const all = {
      ...Object.fromEntries(fields.map((field) => [field.id, shown(field, ticket[field.id], isCloud)])),
      ...brief(ticket).fields,
      project: { key: ticket.project },
      parent: hasParent(ticket) ? brief(find(ticket.parent)) : undefined,
      issuelinks: linksOf(ticket),
      ...(epicLink && { [epicLink.id]: epicOf(ticket) })
    }
    const chosen = Object.entries(all).filter(([id]) => !wanted || wanted.includes(id))
    return { id: ticket.id, key: ticket.key, fields: Object.fromEntries(chosen) }
  }
  const commentOf = ({ id, author, body, properties }, withProperties) => ({
    id,
    author: userOf(author, isCloud),
    body,
    created: "2026-01-05T09:00:00.000+0000",
    ...(withProperties && { properties })
  })

  const screenOf = (type) =>
    fields
      .filter(({ id, types = TYPES }) => types.includes(type) && (id !== "parent" || isCloud || type === "Sub-task"))
      .map((field) => (field.id === "parent" && type === "Sub-task" ? { ...field, required: true } : field))
  const changesIn = (given, type) => {
    const [changes, errors] = [{}, {}]
    for (const [id, value] of Object.entries(given)) {
      const field = screenOf(type).find((it) => it.id === id)
      try {
        if (!field) throw new BadValue(`Field '${id}' cannot be set. It is not on the appropriate screen, or unknown.`)
        if (field.kind !== "given") changes[field.kind === "epicLink" ? "parent" : id] = stored(field, value, site)
      } catch (error) {
        if (!(error instanceof BadValue)) throw error
        errors[id] = error.message
      }
    }
    return { changes, errors }
  }

  const create = (request) => {
    const given = request.body.fields
    const project = given.project?.key
    if (!hasProject(request, project)) return badFields({ project: "valid project is required" })
    const type = TYPES.find((name) => typeOf(name).id === given.issuetype?.id || name === given.issuetype?.name)
    if (!type) return badFields({ issuetype: "valid issue type is required" })
    const { changes, errors } = changesIn(given, type)
    for (const { id, name, required } of screenOf(type))
      if (required && !(id in given)) errors[id] = `${name} is required.`
    if (isCloud && changes.parent && (type === "Epic" || (type !== "Sub-task" && find(changes.parent).type !== "Epic")))
      errors.parent = "Given parent issue does not belong to appropriate hierarchy."
    if (Object.keys(errors).length > 0) return badFields(errors)
    const { id, key } = find(controls.add({ project, type, ...changes }))
    return { status: 201, body: { id, key } }
  }

  const searchable = {
    ...Object.fromEntries(
      ["project", "key", "labels", "status", "summary", "type", "assignee"].map((name) => [name, (it) => it[name]])
    ),
    ...Object.fromEntries(["created", "updated", "rank"].map((name) => [name, (it) => it.id])),
    issuetype: (it) => it.type,
    component: (it) => it.components,
    text: (it) => [it.summary, textOf(it.description)],
    statuscategory: (it) => [statuses[it.status], CATEGORIES[statuses[it.status]]],
    parent: (it) => (hasParent(it) ? it.parent : null),
    ...(epicLink && { "epic link": epicOf, [`cf[${epicLink.id.split("_")[1]}]`]: epicOf })
  }
  const search = (request) => {
    const { jql = "", fields: wanted = isCloud ? [] : undefined, nextPageToken, ...paging } = request.body
    try {
      const query = parseQuery(jql, searchable)
      if (isCloud && !query.isBounded)
        return refusal(
          400,
          "Unbounded JQL queries are not allowed here. Please add a search restriction to your query."
        )
      const found = query.run(isKnown(request) ? (site.index ?? tickets) : []).map((it) => issueOf(it, wanted))
      if (!isCloud) return { body: pageOf(found, paging, "issues") }
      const startAt = Number(/^page-(\d+)$/.exec(nextPageToken ?? "page-0")?.[1])
      if (Number.isNaN(startAt)) return refusal(400, "The provided next page token is invalid or expired.")
      const { issues } = pageOf(found, { ...paging, startAt }, "issues")
      const isLast = startAt + issues.length >= found.length
      return { body: { issues, isLast, nextPageToken: isLast ? undefined : `page-${startAt + issues.length}` } }
    } catch (error) {
      if (error instanceof BadQuery) return refusal(400, `Error in the JQL Query: ${error.message}`)
      throw error
    }
  }

  const resolution = {
    id: "resolution",
    name: "Resolution",
    kind: "name",
    schema: { type: "resolution" },
    required: true,
    options: ["Won't Do", "Done"]
  }
  const transitionsOf = (ticket) =>
    Object.keys(statuses)
      .map((name, index) => ({
        id: `${index + 1}1`,
        name: `Move to ${name}`,
        to: statusOf(name),
        fields: needsResolution && statuses[name] === "done" ? { resolution: described(resolution, isCloud) } : {}
      }))
      .filter(({ to }) => to.name !== ticket.status && !site.denied.has("TRANSITION_ISSUES"))
  const createMeta = (name, items) => (request) =>
    hasProject(request, request.params.project) && !site.denied.has("CREATE_ISSUES")
      ? { body: pageOf(items(request.params), request.query, isCloud ? name : "values") }
      : refusal(400, "You cannot create issues in this project.")

  const shared = {
    "GET /myself": (request) =>
      isKnown(request)
        ? { body: userOf("rick", isCloud) }
        : { status: 401, body: "Client must be authenticated to access this resource." },
    "GET /mypermissions": (request) => {
      const asked = isCloud ? request.query.permissions?.split(",") : PERMISSIONS
      if (!asked) return refusal(400, "The 'permissions' query parameter is required.")
      if (!hasProject(request, request.query.projectKey)) return NO_PROJECT
      return {
        body: {
          permissions: Object.fromEntries(asked.map((key) => [key, { key, havePermission: !site.denied.has(key) }]))
        }
      }
    },
    "GET /field": (request) => ({
      body: fields
        .filter(({ schema }) => isKnown(request) || schema.system)
        .map(({ id, name, schema }) => ({ id, name, schema }))
    }),
    "GET /issue/createmeta/{project}/issuetypes": createMeta("issueTypes", () => TYPES.map(typeOf)),
    "GET /issue/createmeta/{project}/issuetypes/{id}": createMeta("fields", ({ id }) =>
      screenOf(TYPES[id - 1]).map((field) => ({ ...described(field, isCloud), fieldId: field.id }))
    ),
    "POST /issue": (request) => denial("CREATE_ISSUES") || create(request),
    "GET /issue/{key}": onTicket((ticket, { query }) => ({ body: issueOf(ticket, query.fields?.split(",")) })),
    "GET /issue/{key}/editmeta": onTicket(({ type }) => {
      const screen = site.denied.has("EDIT_ISSUES") ? [] : screenOf(type)
      return {
        body: {
          fields: Object.fromEntries(screen.map((it) => [it.id, described(it, isCloud)]))
        }
      }
    }),
    "PUT /issue/{key}": onTicket((ticket, { body }) => {
      const { changes, errors } = changesIn(body.fields, ticket.type)
      if (Object.keys(errors).length > 0) return badFields(errors)
      Object.assign(ticket, changes)
      return { status: 204 }
    }, "EDIT_ISSUES"),
    "GET /issue/{key}/comment": onTicket(({ comments }, { query }) => ({
      body: pageOf(
        comments.map((it) => commentOf(it, !isCloud && query.expand === "properties")),
        query,
        "comments"
      )
    })),
    "POST /issue/{key}/comment": onTicket(({ key }, { body: { body, properties } }) => {
      const problem = richProblem(body, isCloud) ?? (textOf(body).trim() ? undefined : "Comment body can not be empty!")
      if (problem) return badFields({ comment: problem })
      return { status: 201, body: commentOf(controls.addComment(key, body, { author: "rick", properties })) }
    }, "ADD_COMMENTS"),
    "GET /issue/{key}/transitions": onTicket((ticket, { query }) => ({
      body: {
        transitions: transitionsOf(ticket).map((it) =>
          query.expand === "transitions.fields" ? it : { ...it, fields: undefined }
        )
      }
    })),
    "POST /issue/{key}/transitions": onTicket((ticket, { body }) => {
      const transition = transitionsOf(ticket).find(({ id }) => id === body.transition.id)
      if (!transition) return refusal(400, `Transition id '${body.transition.id}' is not valid for this issue.`)
      const given = body.fields?.resolution?.name
      if (Boolean(transition.fields.resolution) !== resolution.options.includes(given))
        return badFields({ resolution: "Resolution is required, and only where it is on the screen." })
      Object.assign(ticket, { status: transition.to.name, resolution: given })
      return { status: 204 }
    }),
    "GET /issue/{key}/remotelink": onTicket(({ webLinks }) => ({
      body: webLinks.map(({ url, title }, id) => ({ id, object: { url, title } }))
    })),
    "POST /issue/{key}/remotelink": onTicket(({ webLinks }, { body: { globalId, object } }) => {
      if (globalId?.length > 255 || object.title.length > 255) return refusal(400, "A value is over 255 characters.")
      const known = webLinks.find((it) => globalId && it.globalId === globalId)
      if (known) Object.assign(known, object)
      else webLinks.push(Object.defineProperty({ ...object }, "globalId", { value: globalId }))
      return { status: known || !isCloud ? 200 : 201, body: { id: webLinks.length } }
    }, "LINK_ISSUES"),
    "GET /issueLinkType": () => ({ body: { issueLinkTypes: LINK_TYPES } }),
    "POST /issueLink": (request) => {
      const { type: given, inwardIssue, outwardIssue } = request.body
      const [from, to] = [inwardIssue, outwardIssue].map(({ key }) => seen(request, key)?.key)
      const type = LINK_TYPES.find(({ id, name }) => name === given.name || id === given.id)?.name
      if (!from || !to || !type) return type ? NO_TICKET : refusal(404, "No such issue link type was found.")
      if (denial("LINK_ISSUES")) return denial("LINK_ISSUES")
      if (!links.some((it) => it.from === from && it.type === type && it.to === to)) controls.link(from, type, to)
      return { status: 201 }
    },
    "DELETE /issueLink/{id}": (request) => {
      const index = links.findIndex(({ id }) => isKnown(request) && id === request.params.id)
      if (index < 0) return refusal(404, `No issue link with id '${request.params.id}' exists.`)
      return denial("LINK_ISSUES") || (links.splice(index, 1), { status: 204 })
    }
  }
  const gone = () =>
    refusal(410, "The requested API has been removed. Please migrate to the /rest/api/3/search/jql API.")
  const cloudOnly = {
    "GET /search": gone,
    "POST /search": gone,
    "POST /search/jql": search,
    "GET /user/search": ({ query }) => ({
      body: site.users.filter((name) => name.startsWith(query.query.toLowerCase())).map((name) => userOf(name, true))
    }),
    "POST /comment/list": (request) => {
      const all = isKnown(request) ? tickets.flatMap(({ comments }) => comments) : []
      const asked = all.filter(({ id }) => request.body.ids.includes(Number(id)))
      return { body: { isLast: true, values: asked.map((it) => commentOf(it, request.query.expand === "properties")) } }
    }
  }

  const at = (key) => key.replace(" ", ` ${api}`)
  const own = Object.entries({ ...shared, ...(isCloud ? cloudOnly : { "POST /search": search }) })
  const server = await fakeServer({
    routes: Object.fromEntries(own.map(([key, handle]) => [at(key), handle])),
    specs: [isCloud ? { file: "jira-cloud-v3.json" } : { file: "jira-dc-10.3.json", prefix: "/jira/rest" }],
    // Data Center's description has a list of web links as an object, a property's value as text, and no `expand` for transitions.
    unchecked: [
      "GET /mypermissions",
      ...(isCloud
        ? ["GET /search", "POST /search"]
        : [
            "GET /issue/{key}/remotelink",
            "GET /issue/{key}/transitions",
            "GET /issue/{key}/comment",
            "POST /issue/{key}/comment"
          ])
    ].map(at),
    reads: ["POST /search", "POST /search/jql", "POST /comment/list"].map(at)
  })
  const url = server.url + context
  return {
    ...server,
    ...controls,
    url,
    variables: { JIRA_URL: url, ...(isCloud && { JIRA_EMAIL: EMAIL }), JIRA_TOKEN: TOKEN }
  }
}
