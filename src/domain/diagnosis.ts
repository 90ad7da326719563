/** What `rick doctor` says about one thing. */

export interface Diagnosis {
  readonly name: string
  /** Only `failed` stops Rick from doing what it is set up to do. */
  readonly status: "ok" | "unused" | "warning" | "failed"
  readonly detail: string
  /** Null unless there is a warning or a failure. */
  readonly fix: string | null
}

export const ok = (name: string, detail: string): Diagnosis => ({ name, status: "ok", detail, fix: null })

export const unused = (name: string, detail: string): Diagnosis => ({ name, status: "unused", detail, fix: null })

export const warning = (name: string, detail: string, fix: string): Diagnosis => ({
  name,
  status: "warning",
  detail,
  fix
})

export const failed = (name: string, detail: string, fix: string): Diagnosis => ({
  name,
  status: "failed",
  detail,
  fix
})

/** Rick's errors name the cause in their first sentence, and go on to the next step. */
export const causeAndFix = (message: string, otherwise = "Correct that."): readonly [cause: string, fix: string] => {
  const text = message.replace(/^Cannot start: (.)/, (_, first: string) => first.toUpperCase())
  const [, cause = text, fix = otherwise] = /^((?:\([^()]*\)|[^()])*?\.)\s+([A-Z`][^]*)$/.exec(text) ?? []
  return [cause, fix]
}
