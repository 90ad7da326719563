/** Reads JSON whose shape an agent may change in any release. What is missing or of another type reads as empty. */

export const isRecord = (value: unknown): value is Readonly<Record<string, unknown>> =>
  typeof value === "object" && value !== null

export const valueAt = (value: unknown, ...path: ReadonlyArray<string>): unknown =>
  path.reduce((inner, key) => (isRecord(inner) ? inner[key] : undefined), value)

export const stringAt = (value: unknown, ...path: ReadonlyArray<string>): string => {
  const found = valueAt(value, ...path)
  return typeof found === "string" ? found : ""
}

export const listAt = (value: unknown, ...path: ReadonlyArray<string>): ReadonlyArray<unknown> => {
  const found = valueAt(value, ...path)
  return Array.isArray(found) ? found : []
}

const TEXT_FIELDS = ["text", "content", "output", "result", "stdout", "stderr"]

/** The words in a message or a tool's result, which may be a string, a list of blocks or an object around either. */
export const textOf = (value: unknown): string => {
  if (!isRecord(value)) return typeof value === "string" ? value : ""
  const parts = Array.isArray(value) ? value : TEXT_FIELDS.map((field) => value[field])
  return parts.map(textOf).filter(Boolean).join("\n")
}
