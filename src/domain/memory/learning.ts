/** A command that fails is an open issue. When it later passes, what was done in between is a learning. */
import type { Turn } from "../capture/turn.ts"
import { errorLine, excerpt } from "../review/excerpt.ts"
import { clip, headline } from "../text.ts"
import type { Chunk, Draft } from "./chunk.ts"

/** The command itself, without what an agent adds to move about or to trim the output. */
export const commandKey = (command: string): string =>
  command
    .replace(/^\s*cd\s+(["']?)\.\/?\1\s*(&&|;)/, "")
    .replace(/\s2>&1|\|\s*(tail|head)\b[^|;&]*$/g, "")
    .replace(/\s+/g, " ")
    .trim()

/** Commands that only look, and whose exit code is an answer rather than a failure. */
export const isLookup = (command: string): boolean =>
  /^(ls|cat|head|tail|grep|rg|find|fd|which|pwd|wc|diff|test|\[|stat|file|tree|ps|pgrep|sed -n|command -v|git (status|diff|log|show|grep|branch|blame|rev-parse|ls-files))(\s|$)/.test(
    commandKey(command)
  ) && !/&&|;/.test(commandKey(command))

/** A slip of the keyboard or a refusal of git's can teach something, but is nothing that the next agent must know is open. */
const isSlip = (command: string, output: string): boolean =>
  /^(git|gh|cd|mkdir|rm|mv|cp|kill)\b/.test(command) || /^Exit code 127\b|command not found/.test(output)

/** A pass that follows these was of other code. */
export const swapsCode = (commands: ReadonlyArray<string>): boolean =>
  /\bgit (stash(?! (pop|apply|list))|checkout (?!-b)|switch (?!-c))/.test(
    commands.findLast((command) => /\bgit (stash|checkout|switch)\b/.test(command)) ?? ""
  )

export const issueKey = (command: string): string => `issue:${commandKey(command)}`

export const issueDraft = ({ at, branch, command = "", commit, source, text }: Turn): Draft => ({
  key: issueKey(command),
  kind: "issue",
  text: `\`${commandKey(command)}\` fails:\n${excerpt(text, 1200)}`,
  summary: `\`${headline(commandKey(command), 100)}\` fails: ${errorLine(text)}`,
  intent: "error_diagnosis",
  ref: commandKey(command),
  weight: isSlip(commandKey(command), text) ? 0.1 : 0.5,
  at,
  source,
  branch,
  commit
})

const changedLines = (diff: string): string =>
  diff
    .split("\n")
    .filter((line) => /^[-+](?![-+]{2} )\s*\S/.test(line))
    .slice(0, 4)
    .map((line) => `\`${line[0]} ${headline(line.slice(1), 90)}\``)
    .join(" ")

/** Nothing when it passed with nothing done in between, which teaches only that it is flaky. */
export const learningDraft = (issue: Chunk, between: ReadonlyArray<Turn>, pass: Turn): Draft | undefined => {
  const edits = between.filter(({ failed, kind }) => (kind === "edit" || kind === "change") && !failed)
  const commands = between.flatMap(({ command, failed }) =>
    command === undefined || failed || isLookup(command) ? [] : [commandKey(command)]
  )
  if (edits.length + commands.length === 0) return undefined
  const files = [...new Set(edits.flatMap((edit) => edit.files ?? []))]
  const remedies = [
    ...(files.length > 0 ? [`editing ${files.slice(0, 4).join(", ")}${files.length > 4 ? " and others" : ""}`] : []),
    ...[...new Set(commands)].slice(-2).map((command) => `running \`${headline(command, 80)}\``)
  ]
  const lesson = `${issue.summary.replace("` fails: ", "` failed with: ")} | It passed after ${remedies.join(" and ")}`
  const lines = files.length > 1 ? "" : changedLines(edits.at(-1)?.text ?? "")
  return {
    key: `learning:${pass.id}`,
    kind: "learning",
    text: [lesson, issue.text, clip(edits.map((edit) => `${edit.files?.join(", ")}:\n${edit.text}`).join("\n"), 2500)]
      .join("\n")
      .trim(),
    summary: lines === "" ? lesson : `${lesson}: ${lines}`,
    intent: "bugfix",
    at: pass.at,
    source: pass.source,
    branch: pass.branch,
    commit: pass.commit,
    files,
    // A small fix is a clear lesson; a long stretch of work that happened to end in a pass is not.
    weight: edits.length + commands.length <= 4 ? 0.8 : 0.4
  }
}
