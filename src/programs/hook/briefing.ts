import { BRIEFING_TAG } from "../../domain/capture/turn.ts"

const DEADLINE_MS = 6000

/** Asks the full program for the briefing, and prints it in the form that all four agents take as context. */
export const printBriefing = async (main: string, cwd: string): Promise<void> => {
  // Loaded here, because every other event can do without it.
  const { spawnSync } = await import("node:child_process")
  const { status, stdout } = spawnSync(process.execPath, [main, "memory", "briefing", "--project", cwd], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "ignore"],
    timeout: DEADLINE_MS,
    killSignal: "SIGKILL",
    windowsHide: true
  })
  const text = status === 0 ? stdout.trim() : ""
  if (text === "") return
  const additionalContext = text.startsWith(`<${BRIEFING_TAG}>`)
    ? text
    : `<${BRIEFING_TAG}>\n${text}\n</${BRIEFING_TAG}>`
  console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: "SessionStart", additionalContext } }))
}
