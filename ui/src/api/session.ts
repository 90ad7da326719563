/** This browser's half of a session: the key that goes with the cookie, kept where only this origin can read it. */
import { Option, Schema } from "effect"
import { KEY_HEADER, Session, UI_PATHS } from "../../../src/domain/api/ui.ts"

export const SESSION_ITEM = "rick.session"

const decode = Schema.decodeUnknownOption(Schema.fromJsonString(Session))

export const storedSession = (): Session | undefined =>
  Option.getOrUndefined(decode(localStorage.getItem(SESSION_ITEM)))

/** The code of a link from `rick ui`, which is taken out of the address bar and the history. */
export const takeCode = (): string | undefined => {
  const code = /^#code=(\w+)/.exec(location.hash)?.[1]
  if (code !== undefined) history.replaceState(null, "", location.pathname + location.search)
  return code
}

export const redeem = async (code: string): Promise<boolean> => {
  const response = await fetch(UI_PATHS.session, { method: "POST", body: JSON.stringify({ code }) })
  if (response.ok) localStorage.setItem(SESSION_ITEM, await response.text())
  return response.ok
}

/** Rejects when the server cannot be reached. */
export const isAccepted = async ({ key }: Session): Promise<boolean> => {
  const response = await fetch(UI_PATHS.session, { headers: { [KEY_HEADER]: key } })
  return (await response.json()) === true
}
