/** The size of the MCP tool list, as the built binary gives it. */
import { Client } from "@modelcontextprotocol/sdk/client/index.js"
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js"
import { createRequire } from "node:module"
import { join } from "node:path"
import { installPackages } from "../packages.ts"
import { inScratch, type Row } from "../suite.ts"

const binary = join(import.meta.dirname, "../../dist/main.js")

export const toolList = (...flags: ReadonlyArray<string>): Promise<ReadonlyArray<Row>> =>
  inScratch(async (home) => {
    installPackages()
    const tokenizer: { countTokens(text: string): number } = createRequire(import.meta.url)(
      "gpt-tokenizer/encoding/o200k_base"
    )
    const client = new Client({ name: "bench", version: "0" })
    const args = [binary, "mcp", ...flags]
    await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd: home, env: { HOME: home } }))
    const answer = await client.listTools()
    await client.close()

    const shown = answer.tools.map(({ description, inputSchema, name }) => ({ name, description, inputSchema }))
    return Object.entries({ "as a model sees them": shown, "whole answer": answer }).map(([what, value]) => ({
      measure: `\`${["rick", "mcp", ...flags].join(" ")}\`, ${shown.length} tools, ${what}, tokens`,
      rick: tokenizer.countTokens(JSON.stringify(value)),
      target: ["rick", "≤", 5000]
    }))
  })
