import { defineConfig } from "vitest/config"
import { BaseSequencer } from "vitest/node"

const LONG = /\/(crash|backends|toolchains|package|clusterFaults|commands|tools)\.test/

/** A long file that starts last leaves the other workers idle. */
class LongFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).toSorted((a, b) => LONG.test(b.moduleId) - LONG.test(a.moduleId))
  }
}

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "fast",
          include: ["test/**/*.test.ts"],
          exclude: ["test/system/**"],
          testTimeout: 60_000,
          isolate: false
        }
      },
      {
        test: {
          name: "system",
          include: ["test/system/**/*.test.ts"],
          setupFiles: ["test/system/support/oldestNode.ts"],
          testTimeout: 240_000,
          hookTimeout: 240_000
        }
      }
    ],
    maxWorkers: 3,
    sequence: { sequencer: LongFirst }
  }
})
