// `npm test` runs the binary on Node 24, and the system tests on the oldest Node that it supports. That build also starts
// in half the time, which a suite of some thousands of processes needs.
import { nodeOf } from "./programs.ts"

process.env.RICK_TEST_NODE = nodeOf(22)
