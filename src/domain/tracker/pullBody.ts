/** The title and body of a run's pull request. */
import { tokensOf, totalUsage } from "../agent/usage.ts"
import { describeFinding } from "../review/verdict.ts"
import type { Run, StepState } from "../run/run.ts"
import { clip, fenced, headline, plural, shortId } from "../text.ts"
import { formatted, withoutSubject } from "../workspace/commit.ts"
import { inert } from "./postedText.ts"
import { shortForm } from "./reference.ts"

const line = (text: string, budget: number): string => inert(headline(text.replace(/\s+/g, " "), budget))

const section = (title: string, lines: ReadonlyArray<string>): ReadonlyArray<string> =>
  lines.length > 0 ? [`## ${title}`, lines.join("\n")] : []

const verdictLine = ({ id, verdict, waived }: StepState): string =>
  waived === undefined
    ? `- **${id}**: ${verdict?.verdict === "pass" ? "passed" : "skipped"}${verdict?.summary ? `. ${line(verdict.summary, 300)}` : ""}`
    : `- **${id}**: waived by a person. ${line(waived, 300)}`

const checkLines = ({ plan, steps }: Run): ReadonlyArray<string> => {
  const passed = steps.filter(({ status }) => status === "passed")
  const commands = [
    ...(passed.some(({ uses }) => uses === "quality-gate") ? Object.entries(plan.settings.checks ?? {}) : []),
    ...passed.flatMap(({ id, run }) => (run === undefined ? [] : [[id, run] as const]))
  ]
  return commands.length > 0
    ? commands.map(([name, command]) => `- **${line(name, 60)}** passed: ${line(`\`${command}\``, 300)}`)
    : ["No checks were run."]
}

const cost = (run: Run): string => {
  const usage = totalUsage(run.steps)
  return [
    plural(run.round, "round"),
    ...(tokensOf(usage) > 0 ? [`${tokensOf(usage).toLocaleString("en-US")} tokens`] : []),
    usage.usd === null ? "cost unknown" : `$${usage.usd.toFixed(2)}`
  ].join(", ")
}

const reference = ({ plan: { destination, subject } }: Run): ReadonlyArray<string> => {
  if (subject?.kind === "ticket") return [`Ticket: [${subject.key}](${subject.url})`]
  if (subject?.kind !== "issue") return []
  return [`Closes ${subject.repo === destination?.pull?.repo ? `#${subject.number}` : shortForm(subject)}`]
}

/** A title is not Markdown, and is posted as it is. */
export const pullTitle = ({ plan }: Run, commitSubject: string): string => {
  const isKeyMissing = plan.subject?.kind === "ticket" && !commitSubject.includes(plan.subject.key)
  const format = plan.settings.formats?.pr ?? (isKeyMissing ? "{ticket}: {subject}" : "{subject}")
  return headline(plan.destination?.pull?.title || formatted(format, plan, { subject: commitSubject }), 250)
}

/** `account` is what the developer said of the change. It comes after the reference, which an open fence in it would hide. */
export const pullBody = (run: Run, account: string): string => {
  const judges = run.steps.filter(({ persona, role }) => role === "judge" && persona !== undefined)
  const findings = judges.flatMap(({ id, verdict }) =>
    (verdict?.findings ?? []).map((finding) => `- ${id}: ${line(describeFinding({ ...finding, id: undefined }), 600)}`)
  )
  return [
    ...reference(run),
    inert(clip(withoutSubject(account), 20_000)),
    ...section("Task", [fenced(clip(run.plan.prompt, 8000))]),
    ...section("Verdicts", judges.map(verdictLine)),
    ...section("Minor findings", findings.slice(0, 30)),
    ...section("Checks", checkLines(run)),
    ...section("Cost", [
      `${cost(run)}. Made by Rick run \`${shortId(run.id)}\`, which judged the tree \`${run.tree}\`.`
    ])
  ]
    .filter(Boolean)
    .join("\n\n")
}
