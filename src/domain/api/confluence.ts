import { RpcGroup } from "effect/rpc"

export const ConfluenceApi = RpcGroup.make()
