// The official MCP client, connected to the built binary.
import { Client } from "@modelcontextprotocol/sdk/client/index.js"
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js"
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js"
import { expect, onTestFinished } from "vitest"
import { binary, runtime } from "./user.ts"

export const stdio = (user, args = [], cwd = user.root) =>
  new StdioClientTransport({ command: runtime, args: [binary, "mcp", ...args], env: user.env, cwd })

export const overHttp = (url, token) =>
  new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { authorization: `Bearer ${token}` } } })

/** `call` gives a tool's result, or the text of its error. */
export const mcpClient = async (transport) => {
  const client = new Client({ name: "test", version: "1" })
  await client.connect(transport)
  onTestFinished(() => client.close())
  const call = async (name, args) => {
    const { content, isError, structuredContent } = await client.callTool({ name, arguments: args })
    if (isError) return content[0].text
    expect(JSON.parse(content[0].text)).toEqual(structuredContent)
    return structuredContent
  }
  return { client, call }
}
