/** Chat with the operator. The server holds one conversation for each project, so a page only watches it. */
import { Schema } from "effect"
import { Rpc, RpcGroup } from "effect/rpc"
import { ChatUpdate } from "../chat/conversation.ts"
import { RickError } from "../errors.ts"
import { StartRequest } from "../run/plan.ts"

const error = RickError

/** Of the shell that opened the page. Default: the server's own. */
const { identity, path, project } = StartRequest.fields

export const ChatSetup = Schema.Struct({
  project: Schema.NullOr(Schema.String),
  /** Null if there is none, and then `note` says why. */
  model: Schema.NullOr(Schema.String),
  note: Schema.String,
  max_rounds: Schema.Int
})
export type ChatSetup = typeof ChatSetup.Type

export const ChatApi = RpcGroup.make(
  /** Which model a message would go to. Nothing is sent to it. */
  Rpc.make("chatSetup", { payload: { project, path }, success: ChatSetup, error }),
  /** The conversation so far, then each change. */
  Rpc.make("chatWatch", { payload: { project }, success: ChatUpdate, error, stream: true }),
  /** Starts a turn, which goes on without the caller. */
  Rpc.make("chatSend", { payload: { project, path, identity, message_id: Schema.String, text: Schema.String }, error }),
  /** Answers the call that is `asking`. Nothing else can. */
  Rpc.make("chatDecide", { payload: { project, call: Schema.Int, approve: Schema.Boolean }, error }),
  Rpc.make("chatStop", { payload: { project }, error })
)
