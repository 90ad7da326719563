import { Predicate, type Schema } from "effect"
import type { NewTicket } from "./jira.ts"

/** Adds the fields that the settings give every new ticket. The ticket's own values win, and labels add up. */
export const withDefaults = (ticket: NewTicket, defaults: NewTicket["fields"] = {}): NewTicket => {
  const labels = [...(ticket.labels ?? [])]
  const fields: Record<string, Schema.Json> = {}
  for (const [name, value] of Object.entries(defaults)) {
    const id = name.toLowerCase()
    const isOwn = (id === "components" && ticket.components?.length) || (id === "description" && ticket.description)
    if (id === "labels")
      labels.push(
        ...[value]
          .flat()
          .filter(Predicate.isString)
          .join(" ")
          .split(/[\s,]+/)
          .filter(Boolean)
      )
    else if (!isOwn && id !== "summary") fields[name] = value
  }
  return { ...ticket, labels, fields: { ...fields, ...ticket.fields } }
}
