/** Runs, in words and columns. */
import { stripVTControlCharacters, styleText } from "node:util"
import { tokensOf, type Usage } from "../../domain/agent/usage.ts"
import { errorLine } from "../../domain/review/excerpt.ts"
import { elapsed } from "../../domain/run/elapsed.ts"
import { ERASED } from "../../domain/run/erase.ts"
import { canRetry } from "../../domain/run/run.ts"
import type { RunStatus, StepView } from "../../domain/run/status.ts"
import { duration, headline, plural, shortId } from "../../domain/text.ts"

type Colour = "green" | "red" | "yellow" | "cyan" | "dim" | "bold"

/** Colours only what goes to a terminal that wants colour. */
export const paint = (colour: Colour, text: string, stream: NodeJS.WriteStream = process.stdout): string =>
  styleText(colour, text, { stream })

/** Whether lines on stderr can be drawn over. */
export const canRedraw = (): boolean => process.stderr.isTTY && process.env.TERM !== "dumb"

/** Text from agents and checks must not be able to steer the terminal. */
export const harmless = (text: string): string => stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, "")

export const tokens = (usage: Usage | null | undefined): string => {
  const count = usage ? tokensOf(usage) : 0
  if (count === 0) return ""
  return `${count < 1000 ? count : count < 999_950 ? `${(count / 1000).toFixed(1)}k` : `${(count / 1e6).toFixed(1)}M`} tokens`
}

export const table = (rows: ReadonlyArray<ReadonlyArray<string>>): string => {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? []
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("  ")
        .trimEnd()
    )
    .join("\n")
}

const MARKS: Record<StepView["status"], readonly [string, Colour]> = {
  pending: ["·", "dim"],
  running: ["▸", "cyan"],
  waiting: ["…", "yellow"],
  passed: ["✓", "green"],
  rejected: ["✗", "red"],
  failed: ["!", "red"],
  skipped: ["–", "dim"]
}

/** The long way to a run's checkout, which would fill a line before the error begins. */
const CHECKOUT = /(?<![^\s'"(])\/[^\s'"(]*\/workspaces\/[\da-f-]{36}\/(checks|work)\//g

/** One line. A first line that only introduces a command's output is followed by the telling line of that. */
export const gist = (text: string, budget?: number): string => {
  const [first = "", ...rest] = text.trim().split("\n")
  const isIntroduction = /(exited with \d+|refused the commit):$/.test(first) && rest.length > 0
  return headline(isIntroduction ? `${first} ${errorLine(rest.join("\n").replace(CHECKOUT, ""))}` : first, budget)
}

export type StepLine = Pick<StepView, "id" | "status" | "started_at" | "ended_at" | "summary" | "usage">

export const stepLine = (step: StepLine, run: RunStatus, now: number, stream?: NodeJS.WriteStream): string => {
  const [mark, colour] = MARKS[step.status]
  const width = Math.max(...run.steps.map(({ id }) => id.length))
  const isTimed = step.started_at !== null && step.status !== "pending"
  const took = isTimed
    ? duration((step.ended_at === null ? now : Date.parse(step.ended_at)) - Date.parse(step.started_at ?? ""))
    : ""
  const figures = paint("dim", `${took.padStart(6)}  ${tokens(step.usage).padStart(13)}`, stream)
  return `${paint(colour, mark, stream)} ${step.id.padEnd(width)}  ${figures}  ${gist(step.summary ?? "")}`.trimEnd()
}

export const totals = (run: RunStatus, now: number): string => {
  const cost = run.usage.usd === null ? "cost unknown" : run.usage.usd > 0 ? `$${run.usage.usd.toFixed(2)}` : ""
  const rounds = plural(run.round, "round")
  return [duration(elapsed(run, now)), rounds, tokens(run.usage), cost].filter(Boolean).join(", ")
}

export const indent = (text: string, by = "  "): string => text.replace(/^(?=.)/gm, by)

const nextSteps = ({
  branch,
  pr_url,
  status,
  title,
  tree,
  workflow_id
}: RunStatus): ReadonlyArray<readonly [string, string]> => {
  const id = shortId(workflow_id)
  const diff = tree === null ? [] : [[`rick diff ${id}`, "read the change"] as const]
  if (title === ERASED && status !== "completed") return diff
  const logs = [`rick logs ${id}`, "see what each step did"] as const
  if (status === "completed")
    return branch === null || pr_url !== null ? [...diff, logs] : [...diff, [`git merge ${branch}`, "take it"]]
  if (status === "paused") return [...diff, logs]
  if (canRetry({ status })) return [logs, [`rick retry ${id}`, "continue from where it stopped"]]
  return [[`rick wait ${id}`, "follow it"]]
}

/** How a run stands, and what to do next. */
export const outcome = (run: RunStatus, now: number, stat = "", next = nextSteps(run)): string => {
  const colour = run.status === "completed" ? "green" : run.status === "failed" ? "red" : "yellow"
  const reason = run.error ?? run.waiting_on
  const parts = [
    `${paint(colour, `Run ${shortId(run.workflow_id)} ${run.status}`)} (${totals(run, now)})${reason === null ? "" : `\n${indent(harmless(reason))}`}`,
    run.commit === null ? "" : `Commit ${shortId(run.commit)} on branch ${paint("bold", run.branch ?? "")}`,
    run.pr_url === null ? "" : `Pull request ${harmless(run.pr_url)}`,
    harmless(stat),
    run.hint === null
      ? ""
      : harmless(
          [
            `Its plan (confidence ${run.hint.confidence}):`,
            indent(run.hint.plan),
            ...run.hint.blockers.map((blocker) => `Blocker: ${blocker}`)
          ].join("\n")
        ),
    run.findings.length === 0 ? "" : `Findings:\n${indent(harmless(run.findings.join("\n")))}`,
    run.notes.map((note) => `Note: ${harmless(note)}`).join("\n"),
    run.commit === null && run.workspace !== null ? `The work is in ${run.workspace}` : "",
    next.length === 0 ? "" : `Next:\n${indent(table(next))}`
  ]
  return parts.filter(Boolean).join("\n\n")
}

export const runList = (runs: ReadonlyArray<RunStatus>, now: number): string =>
  table([
    ["ID", "STATUS", "WORKFLOW", "AGE", "TASK"],
    ...runs.map((run) => [
      shortId(run.workflow_id),
      run.status,
      run.dag,
      duration(now - Date.parse(run.created_at)),
      headline(run.title, 60)
    ])
  ])
