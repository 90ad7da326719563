import { defineConfig } from "vitest/config"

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
      { test: { name: "system", include: ["test/system/**/*.test.ts"], testTimeout: 240_000, hookTimeout: 240_000 } }
    ],
    maxWorkers: 2
  }
})
