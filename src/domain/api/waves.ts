import { RpcGroup } from "effect/rpc"

export const WaveApi = RpcGroup.make()
