/** Fields by the names that people know, and their values as text. */
import { Effect, Option, Predicate, Schema } from "effect"
import { OptionalText } from "../../../domain/schemas.ts"
import { headline } from "../../../domain/text.ts"
import type { Call, TrackerFailed } from "../../../domain/tracker/failure.ts"
import { fromRich } from "./editions.ts"
import { FieldType, invalid, sameName, type Session, SiteFields, suggestName, toTicket } from "./session.ts"

const Choice = Schema.Struct({ name: OptionalText, value: OptionalText })

/** A field as a screen describes it. */
export const OnScreen = Schema.Struct({
  name: Schema.String,
  schema: Schema.optional(FieldType),
  required: Schema.optional(Schema.Boolean),
  hasDefaultValue: Schema.optional(Schema.Boolean),
  allowedValues: Schema.optional(Schema.Array(Schema.Unknown))
})
export type Field = typeof OnScreen.Type & { readonly id: string }
export type Values = Readonly<Record<string, Schema.Json>>

const decodeChoice = Schema.decodeUnknownOption(Choice)
export const choicesOf = ({ allowedValues = [] }: typeof OnScreen.Type): ReadonlyArray<string> =>
  allowedValues.flatMap((it) => Option.toArray(decodeChoice(it))).flatMap(({ name, value }) => value ?? name ?? [])

export const oneLine = (text: string): string => headline(text.replace(/\s+/g, " "), 255)

const isRich = ({ schema }: Field): boolean =>
  schema?.system === "description" || schema?.system === "environment" || schema?.custom?.endsWith(":textarea") === true

const matching = (fields: ReadonlyArray<Field>, name: string): ReadonlyArray<Field> => {
  const byId = fields.filter(({ id }) => sameName(id, name))
  return byId.length > 0 ? byId : fields.filter((field) => sameName(field.name, name))
}

const theOne = (found: ReadonlyArray<Field>, among: ReadonlyArray<Field>, name: string, owner: string): Call<Field> => {
  const [first, second] = found
  const names = among.map((field) => field.name)
  if (first === undefined) return invalid(`${owner} has no field "${headline(name)}". ${suggestName(name, names)}`)
  if (second === undefined) return Effect.succeed(first)
  return invalid(`Several fields are named "${first.name}". Give one id of: ${found.map(({ id }) => id).join(", ")}.`)
}

const Users = Schema.Array(
  Schema.Struct({ accountId: Schema.String, displayName: OptionalText, emailAddress: OptionalText })
)

const userNamed = Effect.fnUntraced(function* (
  session: Session,
  name: string
): Effect.fn.Return<unknown, TrackerFailed> {
  if (session.edition.user === "name") return { name }
  const users = yield* session.json({ path: "/user/search", query: { query: name } }, Users)
  const exact = users.filter((it) => sameName(it.displayName ?? "", name) || sameName(it.emailAddress ?? "", name))
  // Most accounts hide their address, yet are found by it.
  const [first, second] = exact.length === 0 && name.includes("@") ? users : exact
  if (first !== undefined && second === undefined) return { accountId: first.accountId }
  return yield* invalid(`"${headline(name)}" is not exactly one Jira user. Give a full name or an email address.`)
})

const fromText = (session: Session, field: Field, type: string | undefined, given: string): Call<unknown> => {
  const text = given.trim()
  switch (type) {
    case "number":
      return Number.isFinite(Number(text))
        ? Effect.succeed(Number(text))
        : invalid(`The field "${field.name}" does not take "${headline(text)}". Give a number.`)
    case "user":
      return userNamed(session, text)
    case "issuelink":
      return Effect.succeed({ key: text.toUpperCase() })
    case "option":
    case "option-with-child":
    case "component":
    case "version":
    case "priority":
    case "resolution":
    case "issuetype":
    case "securitylevel":
    case "group": {
      const choices = choicesOf(field)
      const chosen = field.allowedValues === undefined ? text : choices.find((it) => sameName(it, text))
      return chosen === undefined
        ? invalid(`The field "${field.name}" does not take "${headline(text)}". ${suggestName(text, choices)}`)
        : Effect.succeed(type.startsWith("option") ? { value: chosen } : { name: chosen })
    }
    default:
      return Effect.succeed(text)
  }
}

/** Anything but text, a number or a list of them is taken to be in Jira's own form already. */
const toValue = (session: Session, field: Field, given: Schema.Json): Call<unknown> => {
  const { items, type } = field.schema ?? {}
  const isBlank = given === null || (typeof given === "string" && given.trim() === "")
  if (isBlank) return Effect.succeed(type === "array" ? [] : null)
  if (type === "array" && (typeof given === "string" || Array.isArray(given))) {
    const isOne = typeof given === "string" && choicesOf(field).some((it) => sameName(it, given))
    const list: ReadonlyArray<Schema.Json> =
      typeof given !== "string" ? given : isOne ? [given] : given.split(",").filter((it) => it.trim() !== "")
    return Effect.forEach(list, (it) =>
      typeof it === "string" ? fromText(session, field, items, it) : Effect.succeed(it)
    )
  }
  const text = typeof given === "number" && (type === "string" || type === "option") ? String(given) : given
  if (typeof text !== "string") return Effect.succeed(text)
  if (isRich(field)) return Effect.succeed(session.edition.toRich(text))
  return field.id === "summary" ? Effect.succeed(oneLine(text)) : fromText(session, field, type, text)
}

/** The values as Jira takes them, by id. `owner` is what has the fields, for a refusal. */
export const valuesFor = Effect.fnUntraced(function* (
  session: Session,
  fields: ReadonlyArray<Field>,
  owner: string,
  given: Values
): Effect.fn.Return<Record<string, unknown>, TrackerFailed> {
  const values: Record<string, unknown> = {}
  for (const [name, value] of Object.entries(given)) {
    const field = yield* theOne(matching(fields, name), fields, name, owner)
    values[field.id] = yield* toValue(session, field, value)
  }
  return values
})

const EditScreen = Schema.Struct({ fields: Schema.Record(Schema.String, OnScreen) })

export const updateFields = Effect.fnUntraced(function* (
  session: Session,
  key: string,
  given: Values
): Effect.fn.Return<void, TrackerFailed> {
  const screen = yield* session.json(toTicket(key, "/editmeta"), EditScreen)
  const shown = Object.entries(screen.fields).map(([id, field]) => ({ ...field, id }))
  // Jira takes some fields that are off the screen, and says best why it refuses the others.
  const offScreen = Object.keys(given).filter((name) => matching(shown, name).length === 0)
  const all = offScreen.length > 0 ? yield* session.json({ path: "/field" }, SiteFields) : []
  const others = all.filter(
    ({ id, name }) => matching(shown, id).length === 0 && (matching(shown, name).length === 0 || offScreen.includes(id))
  )
  const fields = yield* valuesFor(session, [...shown, ...others], "Jira", given)
  if (Object.keys(fields).length > 0) yield* session.send({ ...toTicket(key), method: "PUT", body: { fields } })
})

/** An option, a user or a component reads as the text that would set it. */
const plain = (value: Schema.Json): Schema.Json => {
  if (Array.isArray(value)) return value.map(plain)
  if (!Predicate.isObject(value) || "child" in value) return value
  return [value["value"], value["displayName"], value["name"]].find(Predicate.isString) ?? value
}

const WithFields = Schema.Struct({ fields: Schema.optional(Schema.Record(Schema.String, Schema.Json)) })

export const readField = Effect.fnUntraced(function* (
  session: Session,
  key: string,
  name: string
): Effect.fn.Return<Schema.Json, TrackerFailed> {
  const all = yield* session.json({ path: "/field" }, SiteFields)
  const named = matching(all, name)
  const query = { fields: named.map(({ id }) => id).join(",") || "summary" }
  const { fields = {} } = yield* session.json({ ...toTicket(key), query }, WithFields)
  // Each project may have its own field of one name, and a ticket has only its project's.
  const present = named.filter(({ id }) => id in fields)
  const field = yield* theOne(present.length > 0 ? present : named.slice(0, 1), all, name, "Jira")
  const value = fields[field.id] ?? null
  return value !== null && isRich(field) ? fromRich(value) : plain(value)
})
