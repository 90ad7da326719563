/** Handles one hook event. It runs on every tool call of every agent, so it loads little and never fails. */
import { closeSync, existsSync, fstatSync, openSync, readFileSync, readSync, realpathSync } from "node:fs"
import { relative, resolve } from "node:path"
import { isEmptyMessage, RECORDED_AGENTS, toTurn } from "../../domain/capture/activity.ts"
import { cleanTurn } from "../../domain/capture/clean.ts"
import { HOOK_EVENTS } from "../../domain/capture/hookEvents.ts"
import { stringAt } from "../../domain/capture/loose.ts"
import { LIMITS, pastLimit } from "../../domain/limits.ts"
import { printBriefing } from "./briefing.ts"
import { hasMemory, isSetUp, locateProject, within } from "./project.ts"
import { spool } from "./spool.ts"

const TAIL_BYTES = 256 * 1024

const tailOf = (path: string): string => {
  if (!existsSync(path)) return ""
  const file = openSync(path, "r")
  const { size } = fstatSync(file)
  const tail = Buffer.allocUnsafe(Math.min(size, TAIL_BYTES))
  const length = readSync(file, tail, 0, tail.length, size - tail.length)
  closeSync(file)
  return tail.toString("latin1", 0, length)
}

const handle = async (name: string | undefined, main: string): Promise<void> => {
  const agent = RECORDED_AGENTS.find((known) => known === name)
  if (agent === undefined) throw new Error(`"${name}" is not one of ${RECORDED_AGENTS.join(", ")}`)
  // Read even when it is not needed, or the agent would be left writing to a closed pipe.
  const input = readFileSync(0)
  if (process.env.RICK_PROCESS) return
  if (input.length > LIMITS.hookPayload.most)
    return console.error(`rick hook recorded nothing. ${pastLimit("The event", LIMITS.hookPayload)}`)
  const payload: unknown = JSON.parse(new TextDecoder().decode(input))
  const conversation = stringAt(payload, "session_id")
  const cwd = resolve(stringAt(payload, "cwd"))
  const project = locateProject(cwd)
  if (conversation === "" || project === undefined || !hasMemory(project.root)) return

  const at = Date.parse(stringAt(payload, "timestamp")) || Date.now()
  const transcriptTail = (): string => tailOf(stringAt(payload, "transcript_path"))
  const activity = HOOK_EVENTS[agent][stringAt(payload, "hook_event_name")]?.(payload, { at, transcriptTail })
  if (activity === undefined) return

  const { branch, checkout, commit, root } = project
  // The agent may have reached the project through a symbolic link.
  const fileOf = (path: string): string | undefined =>
    within(checkout, resolve(cwd, path)) ??
    within(checkout, resolve(realpathSync.native(cwd), relative(cwd, resolve(cwd, path))))
  const raw = toTurn(activity, { agent, conversation, at, branch, commit, fileOf })
  const turn = raw && cleanTurn(raw)
  if (turn !== undefined && !isEmptyMessage(turn) && isSetUp(root)) spool(root, turn)
  if (activity.kind === "start") await printBriefing(main, cwd)
}

/** `main` is the path of the full program. An agent shows a hook's errors to its user, so they are told only on request. */
export const runHook = (agent: string | undefined, main: string): Promise<void> =>
  handle(agent, main).catch((error: unknown) => {
    if (process.env.RICK_LOG_LEVEL === "debug") console.error(`rick hook recorded nothing: ${error}`)
  })
