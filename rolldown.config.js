// Plain JavaScript, because it is read by whichever Node ran `npm ci`.
import { defineConfig } from "rolldown"

const shared = { platform: "node", transform: { target: "node18" }, logLevel: "warn" }

export default defineConfig([
  {
    ...shared,
    input: { main: "src/main.ts", node: "src/node.ts", memoryWorker: "src/app/memoryWorker.ts" },
    // These find their own native files.
    external: ["sqlite-vec", "@parcel/watcher"],
    // Its default entry requires its parts in a way that a bundler cannot follow.
    resolve: { alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" } },
    output: { dir: "dist", chunkFileNames: "chunks/[name]-[hash].js", comments: false }
  },
  { ...shared, input: "src/hook.ts", output: { file: "dist/hook.cjs", format: "cjs", comments: false } },
  {
    ...shared,
    input: "src/programs/hook/runHook.ts",
    output: {
      file: "dist/chunks/runHook.cjs",
      format: "cjs",
      dynamicImportInCjs: false,
      minify: true,
      comments: false
    }
  },
  { ...shared, input: "src/programs/hook/opencodePlugin.ts", output: { file: "dist/opencode.js", comments: false } }
])
