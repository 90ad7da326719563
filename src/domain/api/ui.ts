/** What the web UI and the server say to each other. */
import { Schema, Struct } from "effect"
import { StartRequest } from "../run/plan.ts"
import { ChatApi } from "./chat.ts"
import { MemoryRpcs } from "./memory.ts"
import { RunApi } from "./runs.ts"

/** Everything that the UI can call, over one WebSocket. */
export const UiApi = RunApi.merge(MemoryRpcs.prefix("memory."), ChatApi)

export const UI_PATHS = { link: "/ui/link", session: "/ui/session", socket: "/ui/socket" } as const

/** A session's key travels in this header, and for the socket as its second subprotocol. */
export const KEY_HEADER = "x-rick-key"
export const SUBPROTOCOL = "rick"

/** Whoever ran `rick ui`. Runs that the page starts carry this, as if they were started in that shell. */
export const Opener = Schema.Struct(Struct.pick(StartRequest.fields, ["project", "path", "identity"]))
export type Opener = typeof Opener.Type

export const SignInCode = Schema.Struct({ code: Schema.String })

export const Session = Schema.Struct({ key: Schema.String, opener: Opener })
export type Session = typeof Session.Type

export const LINK_SECONDS = 120
