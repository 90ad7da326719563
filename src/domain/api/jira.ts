import { RpcGroup } from "effect/rpc"

export const JiraApi = RpcGroup.make()
