/** The flags of `rick init`. `app` loads the rest when it is asked for. */
import type { Effect } from "effect"
import { Command, Flag } from "effect/cli"
import { option, toggle } from "./root.ts"

const flags = {
  agents: Flag.Literals("agent", ["claude", "codex", "gemini", "opencode", "cursor", "claude-desktop"]).pipe(
    Flag.withDescription("Register with this agent only; may be repeated (default: every one that is found)"),
    Flag.atLeast(0)
  ),
  provider: option(
    "provider",
    "NAME",
    "local (default), auto, openai, google, mistral, anthropic, agent, or an OpenAI-compatible URL"
  ),
  url: option("provider-url", "URL", "Another address for that provider"),
  embedding_model: option("embedding-model", "NAME", "Instead of the provider's default"),
  chat_model: option("chat-model", "NAME", "Instead of the provider's default"),
  memoryOnly: toggle("memory-only", "Only memory: eight tools, no checks, and no tracked file changed"),
  yes: toggle("yes", "Ask nothing, and import earlier conversations").pipe(Flag.withAlias("y")),
  remove: toggle("remove", "Take the MCP entry and the hooks out again")
}

export type InitOptions = Command.Command.Config.Infer<typeof flags>

export const init = <E, R>(
  start: (options: InitOptions) => Effect.Effect<void, E, R>
): Command.Command<"init", InitOptions, {}, E, R> =>
  Command.make("init", flags, start).pipe(
    Command.withDescription("Set up this project: memory, the MCP entry and hooks, and settings")
  )
