/** The outcomes read model: what each run that has ended came to. */
import { indexable } from "../memory/terms.ts"
import { blocks } from "../review/verdict.ts"
import { isErased } from "../run/erase.ts"
import { isOver, type Run } from "../run/run.ts"
import { headline } from "../text.ts"
import { JOB_DAG, WORKSPACE_DAG } from "../workflow/jobs.ts"
import { wordingOf } from "./recurring.ts"

export interface Outcome {
  readonly backend: string
  /** Null for a run that edits nothing, or that ended with nothing either accepted or rejected. */
  readonly firstRoundPass: boolean | null
  readonly findings: ReadonlyArray<{ readonly wording: string; readonly persona: string; readonly text: string }>
  /** What similar tasks are matched on. Only a run that made its commit has one. */
  readonly task: { readonly title: string; readonly detail: string } | undefined
}

const DETAIL_LENGTH = 2000

const firstRoundPass = (run: Run): boolean | null => {
  if (!run.steps.some(({ role }) => role === "edit")) return null
  const wasRejected =
    run.feedback.length + run.overrides.length > 0 ||
    run.findings.some(blocks) ||
    run.steps.some(({ status, waived }) => status === "rejected" || waived !== undefined)
  if (wasRejected) return false
  return run.status === "completed" && run.steps.some(({ role, verdict }) => role === "judge" && verdict) ? true : null
}

/** Nothing for a live run, a job or a bare workspace. */
export const outcomeOf = (run: Run): Outcome | undefined => {
  const { prompt, workflow } = run.plan
  if (!isOver(run) || workflow.id === JOB_DAG || workflow.id === WORKSPACE_DAG) return undefined
  const editors = run.steps.filter(({ role }) => role === "edit")
  const detail = [prompt.slice(0, DETAIL_LENGTH), ...editors.map(({ summary }) => summary), run.commit?.branch]
  return {
    backend: [...editors, ...run.steps].find(({ backend }) => backend !== undefined)?.backend ?? "none",
    firstRoundPass: firstRoundPass(run),
    findings: (isErased(run) ? [] : run.findings).map(({ description, persona }) => {
      // A failed check's first line names it, and the rest is output that never repeats.
      const text = headline(description, 300)
      return { wording: wordingOf(text), persona, text }
    }),
    task:
      run.status === "completed" && run.commit && !isErased(run)
        ? { title: indexable(headline(prompt)), detail: indexable(detail.join("\n")) }
        : undefined
  }
}
