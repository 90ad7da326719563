/** The agent CLIs that Rick knows, in the order in which a default is picked. */
export const KNOWN_BACKENDS = ["claude", "codex", "gemini", "opencode", "antigravity"] as const
