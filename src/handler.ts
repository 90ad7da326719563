/**
 * `rick/handler`: takes part in Rick's runs from another process, over gRPC.
 *
 * ```ts
 * await connect({ name: "scanner", before: ["committer"], handle: async ({ workspace }) => ({ verdict: "pass" }) })
 * ```
 */
export { type Client, connect, connectScoped } from "./app/handler.ts"
export { type EffectClient, HandlerError, type HandlerOptions } from "./programs/grpc/client/client.ts"
export type { Dispatch, Hint, Result } from "./programs/grpc/client/work.ts"
export type { WorkflowNotification } from "./programs/grpc/generated/rick/handler/v1/handler_pb.ts"
