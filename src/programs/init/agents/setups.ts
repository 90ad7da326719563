/** Where each agent keeps its settings, and what Rick adds to them. */
import { dirname, join } from "node:path"
import { pathToFileURL } from "node:url"
import type { RecordedAgent } from "../../../domain/capture/activity.ts"
import { HOOK_EVENTS } from "../../../domain/capture/hookEvents.ts"
import type { Environment } from "../../../services/system/Environment.ts"
import { commandOf, type Entry, isOurServer, jsonHook, jsonPlugin, jsonServer } from "./entries.ts"
import { tomlServer } from "./tomlServer.ts"

export const AGENTS = ["claude", "codex", "gemini", "opencode", "cursor", "claude-desktop"] as const
export type AgentName = (typeof AGENTS)[number]

export interface SettingsFile {
  /** What the entries are, for the user. */
  readonly holds: string
  /** The first of these that git does not track is used. */
  readonly paths: ReadonlyArray<string>
  readonly entries: ReadonlyArray<Entry>
}

export interface Setup {
  readonly title: string
  /** Either of these shows that the user has the agent. */
  readonly program?: string
  readonly directory: string
  readonly files: ReadonlyArray<SettingsFile>
  /** In a linked worktree, the agent reads the main checkout's settings by itself. */
  readonly followsWorktrees?: boolean
  /** What only the user can do. */
  readonly next?: string
}

export interface Registration {
  readonly root: string
  readonly memoryOnly: boolean
}

/** Longer than the hook's own deadline for the briefing. */
const HOOK_SECONDS = 15

/** On Windows, this form suits cmd, PowerShell and Git Bash alike. */
const quoted = (path: string): string => {
  if (process.platform === "win32") return `"${path.replaceAll("\\", "/")}"`
  return /^[\w@%+=:,./-]+$/.test(path) ? path : `'${path.replaceAll("'", `'\\''`)}'`
}

export const setupsFor = (
  { packageDir, userHome, variables }: Environment["Service"],
  { memoryOnly, root }: Registration
): Readonly<Record<AgentName, Setup>> => {
  const dist = join(packageDir, "dist")
  const args = [join(dist, "main.js"), "mcp", ...(memoryOnly ? ["--memory-only"] : [])]
  const hooks = (agent: RecordedAgent, timeoutOf: (event: string) => number): ReadonlyArray<Entry> =>
    Object.keys(HOOK_EVENTS[agent]).map((event) =>
      jsonHook(event, { command: `node ${quoted(join(dist, "hook.cjs"))} ${agent}`, timeout: timeoutOf(event) })
    )

  const config = variables.XDG_CONFIG_HOME || join(userHome, ".config")
  const claude = variables.CLAUDE_CONFIG_DIR || join(userHome, ".claude")
  const codex = variables.CODEX_HOME || join(userHome, ".codex")
  const gemini = join(variables.GEMINI_CLI_HOME || userHome, ".gemini")
  const applications = process.platform === "darwin" ? join(userHome, "Library", "Application Support") : config
  const desktop = join(variables.APPDATA || applications, "Claude", "claude_desktop_config.json")

  return {
    claude: {
      title: "Claude Code",
      program: "claude",
      directory: claude,
      followsWorktrees: true,
      files: [
        {
          holds: "MCP server",
          // What `claude mcp add` calls the local scope: for this project, but outside it.
          paths: [join(variables.CLAUDE_CONFIG_DIR || userHome, ".claude.json")],
          entries: [
            jsonServer(["projects", process.platform === "win32" ? root.replaceAll("\\", "/") : root, "mcpServers"], {
              type: "stdio",
              command: "node",
              args
            })
          ]
        },
        {
          holds: "hooks",
          paths: [join(root, ".claude", "settings.local.json"), join(claude, "settings.json")],
          entries: hooks("claude", () => HOOK_SECONDS)
        }
      ]
    },
    codex: {
      title: "Codex",
      program: "codex",
      directory: codex,
      files: [
        {
          holds: "MCP server",
          paths: [join(root, ".codex", "config.toml"), join(codex, "config.toml")],
          entries: [tomlServer(args)]
        },
        {
          holds: "hooks",
          paths: [join(root, ".codex", "hooks.json"), join(codex, "hooks.json")],
          // Codex warns about a longer timeout at the end of a session.
          entries: hooks("codex", (event) => (event === "SessionEnd" ? 3 : HOOK_SECONDS))
        }
      ],
      next: "Start codex here, trust the project, then trust Rick's hooks under /hooks. Until then Codex skips them."
    },
    gemini: {
      title: "Gemini CLI",
      program: "gemini",
      directory: gemini,
      files: [
        {
          holds: "MCP server and hooks",
          paths: [join(root, ".gemini", "settings.json"), join(gemini, "settings.json")],
          entries: [
            jsonServer(["mcpServers"], { command: "node", args }),
            ...hooks("gemini", () => HOOK_SECONDS * 1000)
          ]
        }
      ],
      next: "Trust this folder when gemini asks. It ignores the settings of a folder that it does not trust."
    },
    opencode: {
      title: "opencode",
      program: "opencode",
      directory: join(config, "opencode"),
      files: [
        {
          holds: "MCP server and plugin",
          paths: ["opencode.json", "opencode.jsonc"].map((name) => join(root, ".opencode", name)),
          entries: [
            jsonServer(["mcp"], { type: "local", command: ["node", ...args] }),
            jsonPlugin(pathToFileURL(join(dist, "opencode.js")).href)
          ]
        }
      ]
    },
    cursor: {
      title: "Cursor",
      program: "cursor",
      directory: join(userHome, ".cursor"),
      files: [
        {
          holds: "MCP server",
          paths: [join(root, ".cursor", "mcp.json"), join(userHome, ".cursor", "mcp.json")],
          entries: [jsonServer(["mcpServers"], { command: "node", args: [...args, "--project", root] })]
        }
      ],
      next: "Switch the rick server on in Cursor's MCP settings."
    },
    "claude-desktop": {
      title: "Claude Desktop",
      directory: dirname(desktop),
      files: [
        {
          holds: "MCP server",
          paths: [desktop],
          entries: [
            jsonServer(
              ["mcpServers"],
              { command: "node", args: [...args, "--project", root] },
              // There is one entry for all projects, and another may have taken it since.
              (server) => isOurServer(server) && commandOf(server).includes(root)
            )
          ]
        }
      ],
      next: "Restart Claude Desktop. Its tools now default to this project."
    }
  }
}
