// Plain JavaScript, because it is read by whichever Node ran `npm ci`.
import { defineConfig } from "rolldown"

export default defineConfig({
  input: { main: "src/main.ts", node: "src/node.ts" },
  platform: "node",
  transform: { target: "node18" },
  output: { dir: "dist", cleanDir: true, chunkFileNames: "chunks/[name]-[hash].js", comments: false },
  logLevel: "warn"
})
