/** `node dist/node.js ARGS` is `node ARGS` on a Node that is new enough. The npm scripts use it. */
import { runOnSuitableNode } from "./app/runtime.ts"

runOnSuitableNode(process.argv.slice(2))
