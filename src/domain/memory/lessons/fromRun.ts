/** Reads a finished run for what is worth remembering. No model is asked. */
import { redact } from "../../capture/redact.ts"
import { errorLine } from "../../review/excerpt.ts"
import { blocks, type Finding } from "../../review/verdict.ts"
import { briefingsOf } from "../../run/briefings.ts"
import type { RunEvent } from "../../run/events.ts"
import { type Run, stepOf } from "../../run/run.ts"
import { headline, plural } from "../../text.ts"
import { plain } from "../briefing.ts"
import type { RunReport, Teaching } from "./lesson.ts"

const POINT_BUDGET = 1000
const MOST_FILES = 20

export interface Evidence {
  readonly run: Run
  readonly events: ReadonlyArray<RunEvent>
  /** The files that differ between the run's last tree and an earlier one: its base, or one that was sent back. */
  readonly changedSince: ReadonlyMap<string | null, ReadonlyArray<string>>
  /** What the architect answered. */
  readonly design: string
  /** What `pr-threads` and `feedback-analyzer` handed on. */
  readonly remarks: string
  readonly analysis: string
}

/** Judges also give a path in full, or with its lines. */
const pathIn = ({ workspace }: Run, file: string): string =>
  file.replace(`${workspace}/`, "").replace(/^\.\/|(:|#L)\d[\dL:-]*$/g, "")

/** The findings of judges that sent work back. What the base commit shares, or the developer disputed, was no mistake. */
const objections = ({ changedSince, events, run }: Evidence): ReadonlyArray<Teaching & { readonly isFixed: boolean }> =>
  run.findings.flatMap(({ dispute, id, persona, state }) => {
    const isIt = (finding: Finding): boolean => finding.id === id && blocks(finding)
    const judgement = run.feedback.findLast(({ findings }) => findings.some(isIt))
    const finding = judgement?.findings.find(isIt)
    const step = stepOf(run, persona)
    if (!judgement || !finding || finding.shared || dispute !== undefined || step?.role === "edit") return []
    const { description, file } = finding
    const edited = (changedSince.get(judgement.tree) ?? []).slice(0, MOST_FILES)
    const [answer] = events.flatMap(({ payload, type }) =>
      type === "persona.completed" && payload.round > judgement.round && stepOf(run, payload.persona)?.role === "edit"
        ? [payload.summary]
        : []
    )
    const isCheck = step?.persona === undefined
    const [command = "", ...output] = description.split("\n")
    return [
      {
        origin: isCheck ? "check" : "finding",
        role: persona,
        text: isCheck && output.length > 0 ? `${command} ${errorLine(output.join("\n"))}` : description,
        files: file === undefined ? edited : [pathIn(run, file)],
        fix: answer,
        // A check that passes on the same files was flaky.
        isFixed: state === "resolved" && edited.length > 0
      }
    ]
  })

/** The architect is asked to begin with the decision, but may first say what it has read. */
const decisionIn = (design: string): string => {
  const start = design.search(/^[ \t#*\d.]*(the )?decision\b/im)
  const [decision = ""] = design
    .slice(Math.max(0, start))
    .trim()
    .split(/\n(?=#+ |\**2\. )/)
  return decision.replace(/^(#.*\n|[\s*\d.]+)/, "")
}

/** The remarks that needed a change, in their authors' words. */
const remarksIn = ({ analysis, remarks }: Evidence, changed: ReadonlyArray<string>): ReadonlyArray<Teaching> =>
  remarks.split(/^(?=## Remark \d+, on )/m).flatMap((remark) => {
    const [, id, file, body = ""] = /^## Remark (\d+), on (?:"(.+)")?.*\n([^]*)/.exec(remark) ?? []
    if (id === undefined || !analysis.includes(`Remark ${id} needs a change:`)) return []
    const text = body.replace(/^> ?/gm, "").replace(/^[ \t]*(`{3,})diff\n[^]*?\n\1$/m, "")
    return [{ origin: "remark", role: null, text, files: file === undefined ? changed : [file] }]
  })

/** Its anchors are still to be looked up, for the files that it names. */
export const reportOf = (
  evidence: Evidence
): Omit<RunReport, "anchors"> & { readonly files: ReadonlyArray<string> } => {
  const { changedSince, design, run } = evidence
  const all = changedSince.get(run.plan.repo?.base_tree ?? null) ?? []
  const changed = all.slice(0, MOST_FILES)
  const completed = run.status === "completed"
  const raised = objections(evidence).map((each) => ({ ...each, text: plain(each.text, POINT_BUDGET) }))
  const taught: ReadonlyArray<Teaching> = [
    ...raised.filter(({ isFixed }) => isFixed),
    ...run.guidance.map(({ content, target }): Teaching => ({
      origin: "guidance",
      role: target ?? null,
      text: content,
      files: changed
    })),
    // A design or a remark has proved itself only once the work has passed.
    ...(completed ? remarksIn(evidence, changed) : []),
    ...(completed ? [{ origin: "design", role: null, text: decisionIn(design), files: changed } as const] : [])
  ]
  const lessons = taught
    .map((each) => ({ ...each, text: plain(each.text, POINT_BUDGET) }))
    .filter(({ text }) => text !== "")
  const branch = run.published?.branch ?? run.commit?.branch ?? null
  const ending = completed ? (branch ? `, on branch ${branch}` : "") : `: ${headline(run.reason ?? "", 160)}`
  return {
    run: run.id,
    version: run.version,
    at: Date.parse(run.updated_at),
    task: plain(redact(run.plan.prompt), POINT_BUDGET),
    outcome: `${run.plan.workflow.id} ${run.status} after ${plural(run.round, "round")}${ending}`,
    completed,
    branch,
    commit: run.commit?.commit ?? null,
    files: [...new Set([...all.slice(0, 200), ...lessons.flatMap(({ files }) => files)])],
    lessons,
    raised,
    shown: briefingsOf(run).flatMap((each) => (stepOf(run, each.persona)?.role === "edit" ? each.lessons : []))
  }
}
