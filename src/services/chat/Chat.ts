import { Context } from "effect"
import type { ChatApi } from "../../domain/api/chat.ts"
import type { OperationsOf } from "../system/Api.ts"

/** The chat operations, which only the server carries out. */
export class Chat extends Context.Service<Chat, OperationsOf<typeof ChatApi>>()("rick/Chat") {}
