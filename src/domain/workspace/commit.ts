/** The commit's message and the branch's name. */
import type { Plan } from "../run/plan.ts"
import type { Run, StepState } from "../run/run.ts"
import type { Variables } from "../settings/variables.ts"
import { clip, headline, shortId } from "../text.ts"

export const RUN_TRAILER = "Rick-Run"

/** For checkpoints, and for the commit where git has no identity. */
export const RICK_IDENTITY: Variables = {
  GIT_AUTHOR_NAME: "Rick",
  GIT_AUTHOR_EMAIL: "rick@localhost",
  GIT_COMMITTER_NAME: "Rick",
  GIT_COMMITTER_EMAIL: "rick@localhost"
}

/** The line on which the developer is asked to propose a subject. Guidance can overrule it with one of its own. */
export const SUBJECT_LINE = "Commit subject:"

const PROPOSAL = /^[ *_#>-]*Commit subject:[ *_]*(.+)$/gim

export const withoutSubject = (answer: string): string => answer.replace(PROPOSAL, "").trim()

/** Fills in one of the `formats`. With no ticket, the brackets and separator that go with it are left out too. */
export const formatted = (
  format: string,
  { subject, ticket }: Plan,
  given: Readonly<Record<string, string>>
): string => {
  const values: Readonly<Record<string, string | undefined>> = {
    ticket: subject?.kind === "issue" ? `#${subject.number}` : ticket,
    ...given
  }
  const kept = values.ticket
    ? format
    : format.replace(/ ?[[(]?\{ticket\}[\])]?$|[[(]\{ticket\}[\])](?=:)|[[(]?\{ticket\}[\])]?[-:_/ ]*/g, "")
  return kept.replace(/\{(\w+)\}/g, (_, name: string) => values[name] ?? "")
}

const proposedSubject = (answer: string): string | undefined =>
  [...answer.matchAll(PROPOSAL)].at(-1)?.[1]?.replace(/^(["`])(.*)\1\s*$/, "$2")

/** The task is indented, so that none of its lines can pass for a trailer or end the message. */
const quoted = (task: string): string =>
  clip(task.trim(), 2000)
    .replace(/[^\P{Cc}\n\t]/gu, "")
    .replace(/^(?=.)/gm, "    ")

/** The trailers name each step that passed this very tree. */
export const commitMessage = (run: Run, developerAnswer: string): string => {
  const { prompt, ticket } = run.plan
  const proposed = headline(proposedSubject(developerAnswer) ?? "", 100) || headline(prompt, 72)
  const format = run.plan.settings.formats?.commit ?? "{subject}"
  const subject =
    headline(proposedSubject(run.guidance.map(({ content }) => content).join("\n")) ?? "", 100) ||
    headline(formatted(format, run.plan, { subject: proposed }), 140)
  const passes = run.steps.filter(
    ({ role, verdict }) => role === "judge" && verdict?.verdict === "pass" && verdict.tree === run.tree
  )
  const trailers = [
    ...(ticket === undefined ? [] : [`Refs: ${headline(ticket)}`]),
    `${RUN_TRAILER}: ${run.id}`,
    `Rick-Tree: ${run.tree}`,
    ...passes.map((step) => `Rick-Passed: ${step.id}`),
    ...run.steps.flatMap(({ id, waived }) =>
      waived === undefined ? [] : [`Rick-Waived: ${id}: ${headline(waived.replace(/\s+/g, " "), 300)}`]
    )
  ]
  const body = subject === prompt.trim() ? [] : [`Task:\n\n${quoted(prompt)}`]
  return `${[subject, ...body, trailers.join("\n")].join("\n\n")}\n`
}

const slug = (text: string): string =>
  headline(text, 200)
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "-")
    .replace(/^-?(.{1,40})(?:-.*|$)/, "$1")
    .slice(0, 40)
    .replace(/^-|-$/g, "")

/** A Jira key keeps its capitals, by which Jira links the branch to it. */
export const wantedBranch = (plan: Plan, run: string, title: string): string => {
  const { subject, ticket = "" } = plan
  const label =
    subject?.kind === "ticket" ? subject.key : subject && "number" in subject ? String(subject.number) : slug(ticket)
  const words = slug(subject && subject.kind !== "pull" ? subject.title : title)
  return formatted(plan.settings.formats?.branch ?? "rick/{ticket}-{slug}", plan, {
    ticket: label,
    slug: words || shortId(run),
    run: shortId(run)
  })
}

/** Names to try in turn. The last has no slash, in case a branch named `rick` is in the way of the others. */
export const branchNames = ({ id, plan }: Run, message: string): ReadonlyArray<string> => {
  const wanted = plan.branch ?? wantedBranch(plan, id, message)
  return [wanted, `${wanted}-${shortId(id)}`, `rick-${id}`]
}

/** Where the files that an attempt left are kept, in the user's repository. */
export const checkpointRef = (run: string, step: Pick<StepState, "id" | "attempt">): string =>
  `refs/rick/${run}/${step.id}-${step.attempt}`
