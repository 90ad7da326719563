/** Signs that more rounds will not help, so that the run asks a person at once instead of spending them. */
import { essence } from "../review/ledger.ts"
import { blocks, type Judgement } from "../review/verdict.ts"
import { shortId } from "../text.ts"
import { type Run, stepOf } from "./run.ts"

const signature = (failures: ReadonlyArray<Judgement>): string =>
  failures
    .flatMap(({ findings, persona, summary }) =>
      findings.some(blocks)
        ? findings.filter(blocks).map(({ description, id }) => id ?? essence(description))
        : [`${persona} ${essence(summary)}`]
    )
    .toSorted()
    .join("\n")

const sharedBy = (failures: ReadonlyArray<Judgement>): ReadonlyArray<string> =>
  failures.flatMap(({ findings, persona }) => (findings.some(({ shared }) => shared) ? [persona] : []))

/** A waiver is offered only where an agent objects to the files as they are, since a check cannot be waived. */
const ways = (run: Run, failures: ReadonlyArray<Judgement> = []): string => {
  const id = shortId(run.id)
  const mayWaive = [...run.feedback, ...failures].some(({ persona, tree }) => {
    const step = stepOf(run, persona)
    return tree === run.tree && step?.role === "judge" && step.persona !== undefined
  })
  const [guide, edit] = [`Steer it with \`rick guide ${id} TEXT\``, `edit the workspace and \`rick resume ${id}\``]
  return mayWaive
    ? `${guide}, ${edit}, or waive a reviewer with \`rick approve ${id} --override REASON\`.`
    : `${guide}, or ${edit}.`
}

/** Why these failures should not become another round of feedback. */
export const whyStuck = (run: Run, failures: ReadonlyArray<Judgement>): string | undefined => {
  if (run.excused === run.round) return undefined
  const names = failures.map(({ persona }) => persona).join(" and ")
  const isIdle = failures.every(
    ({ persona, tree }) => stepOf(run, persona)?.role === "edit" && tree === run.feedback.at(-1)?.tree
  )
  const lastRound = run.feedback.filter(({ round }) => round === run.round - 1)
  // An editor that leaves such a failure alone has taken it for someone else's.
  const standing = isIdle ? lastRound : failures
  const [shared] = sharedBy(standing).filter((persona) => sharedBy(run.feedback).includes(persona))
  if (shared !== undefined) {
    return `${shared} fails in the same way on the base commit, so the change may not be the cause. If a test was already failing, leave it out of \`checks\` in .rick/config.yaml. If the sandbox is the cause, see the \`gate\` settings (ports, env, read, write). Then \`rick resume ${shortId(run.id)}\`.`
  }
  const disputed = run.findings.filter(({ state }) => state === "disputed").map(({ id }) => id)
  if (isIdle && disputed.length > 0)
    return `The developer disputes ${disputed.join(", ")} and changed nothing. ${ways(run)}`
  return signature(failures) === signature(lastRound)
    ? `The same failure came from ${names} twice running. ${ways(run, failures)}`
    : undefined
}

/** An editor has just put back files that were rejected before, with other files judged in between. */
export const whyCircling = (run: Run): string | undefined => {
  const earlier = run.feedback.find(({ tree }) => tree === run.tree)
  const hasReturned =
    earlier !== undefined &&
    run.feedback.at(-1)?.tree !== run.tree &&
    run.edited === run.round &&
    run.tree !== run.plan.repo?.base_tree
  return hasReturned && run.excused !== run.round
    ? `The work has returned to the files that ${earlier.persona} rejected in round ${earlier.round}. ${ways(run)}`
    : undefined
}
