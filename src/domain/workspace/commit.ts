/** The commit's message and the branch's name. */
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

const proposedSubject = (answer: string): string | undefined =>
  [...answer.matchAll(/^[ *_#>-]*Commit subject:[ *_]*(.+)$/gim)].at(-1)?.[1]?.replace(/^(["`])(.*)\1\s*$/, "$2")

/** The task is indented, so that none of its lines can pass for a trailer or end the message. */
const quoted = (task: string): string =>
  clip(task.trim(), 2000)
    .replace(/[^\P{Cc}\n\t]/gu, "")
    .replace(/^(?=.)/gm, "    ")

/** The trailers name each step that passed this very tree. */
export const commitMessage = (run: Run, developerAnswer: string): string => {
  const { prompt, ticket } = run.plan
  const proposals = [developerAnswer, ...run.guidance.map(({ content }) => content)].join("\n")
  const subject = headline(proposedSubject(proposals) ?? "", 100) || headline(prompt, 72)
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

/** Names to try in turn. The last has no slash, in case a branch named `rick` is in the way of the others. */
export const branchNames = ({ id, plan }: Run, message: string): ReadonlyArray<string> => {
  const wanted = plan.branch ?? `rick/${slug(`${plan.ticket ?? ""} ${headline(message)}`) || shortId(id)}`
  return [wanted, `${wanted}-${shortId(id)}`, `rick-${id}`]
}

/** Where the files that an attempt left are kept, in the user's repository. */
export const checkpointRef = (run: string, step: Pick<StepState, "id" | "attempt">): string =>
  `refs/rick/${run}/${step.id}-${step.attempt}`
