/** What an agent is told. The parts that stay the same come first, so that providers can cache them. */
import { isStanding } from "../review/ledger.ts"
import { describeFinding, type Judgement } from "../review/verdict.ts"
import { owesHint } from "../run/ready.ts"
import type { Run, StepState } from "../run/run.ts"
import { clip, fenced, headline } from "../text.ts"
import type { Step } from "../workflow/definition.ts"
import { SUBJECT_LINE } from "../workspace/commit.ts"

/** Shared by the inputs. What a short one does not need goes to the longer ones. */
const INPUTS_BUDGET = 120_000
const FEEDBACK_BUDGET = 24_000
const DIFF_BUDGET = 120_000

/** The handler whose output describes the project, and so is much the same from run to run. */
export const PROJECT_SNAPSHOT = "context-snapshot"

export interface Change {
  readonly stat: string
  readonly patch: string
  /** The patch holds only what changed since this judge last looked. */
  readonly isIncrement?: boolean
  /** Changed files that are tests, or that decide what the checks run. */
  readonly sensitive: ReadonlyArray<string>
  /** New files that are in the workspace and, being ignored, not in the change. */
  readonly ignored: ReadonlyArray<string>
}

export interface Brief {
  readonly persona: string
  readonly run: Run
  readonly step: StepState
  readonly inputs: ReadonlyArray<{ readonly step: Step; readonly text: string }>
  /** Lessons and decisions from the project's memory. */
  readonly briefing?: string | undefined
  /** For an editor: the commands that it may run. */
  readonly commands?: ReadonlyArray<string>
  /** For a judge: what it judges. */
  readonly change?: Change | undefined
  /** Further titled sections, which are quoted as data. */
  readonly material?: Readonly<Record<string, string>> | undefined
  /** How to answer, in place of what the step's role says. */
  readonly format?: string | undefined
  /** What was wrong with the last answer to this same brief. */
  readonly reminder?: string | undefined
}

// The example is deliberately not a valid verdict, so that an answer that merely repeats the prompt has none.
const VERDICT_FORMAT = `You cannot change files, and must not try. End your answer with one JSON object, and write nothing after it:

{"verdict": "<pass or fail>", "summary": "<one sentence>", "findings": [{"severity": "<critical, major or minor>", "file": "<path>", "line": 1, "description": "<what is wrong, and what would fix it>"}]}

A critical or major finding sends the work back. Minor findings are reported and do not. To repeat an open finding, give it its "id"; one that you leave out is resolved.`

const EDIT_FORMAT = `Edit the files in the current directory. Do not commit, stage or switch branches: whatever is in the files when you finish is the change, so delete your scratch files. After you change a manifest, its lock file is updated for you.

If a finding is mistaken, say so on a line of its own: Disputed <its id>: <why>

End your answer with a short account of the whole change, earlier rounds included, and of what you checked. People will read it as the change's description. Then add this line, worded like the project's recent commits:

${SUBJECT_LINE} <at most 72 characters>`

const HINT_FORMAT = `Do not do the task yet, and change no file. Look at what it involves, then end your answer with one JSON object:

{"confidence": <from 0 to 1: that you understand the task and can do it>, "plan": "<what you will do, step by step>", "blockers": ["<a question that only a person can answer; usually there are none>"]}`

const JOB_FORMAT = {
  read: "You cannot change files. Your answer goes straight to the person who asked.",
  edit: "Edit the files in the current directory, and do not commit. End with a short account of what you changed and checked."
}

const ROLE_FORMAT = {
  edit: EDIT_FORMAT,
  judge: VERDICT_FORMAT,
  commit: undefined,
  plain: "You cannot change files. Your answer goes to the steps after you."
}

const FEEDBACK = "Feedback to resolve: the earlier work is already in the files"
const FORM = "How to answer"

const FOLLOW_UP = `# Another round

Your role and the task stand. Below is what is new: a section replaces any earlier one with its title.`

export const ASK_AGAIN =
  "Your last answer held no readable verdict. Answer again, and end with the JSON object described above."

const section = (title: string, body: string | undefined): ReadonlyArray<string> =>
  body ? [`# ${title}\n\n${body}`] : []

const describe = (judgements: ReadonlyArray<Judgement>): string | undefined =>
  judgements
    .map(({ findings, persona, summary }) => {
      const text = [summary, ...findings.map((finding) => `- ${describeFinding(finding)}`)].join("\n")
      return `From ${persona}:\n\n${fenced(clip(text, FEEDBACK_BUDGET / judgements.length))}`
    })
    .join("\n\n")

/** The latest round's failures, and earlier ones about the same files, which are therefore still unanswered. */
const openFeedback = ({ feedback, tree }: Run): ReadonlyArray<Judgement> => {
  const latest = Math.max(...feedback.map(({ round }) => round))
  const open = feedback.filter((each) => each.round === latest || each.tree === tree)
  return open.filter((each, index) => open.findLastIndex(({ persona }) => persona === each.persona) === index)
}

const ownFindings = ({ findings }: Run, step: StepState): string | undefined => {
  const open = findings.filter((each) => each.persona === step.id && isStanding(each))
  const lines = open.map(
    (each) =>
      `- ${describeFinding(each)}${each.dispute === undefined ? "" : `\n  The developer disputes this: ${each.dispute}`}`
  )
  return lines.length > 0 ? fenced(clip(lines.join("\n"), FEEDBACK_BUDGET)) : undefined
}

const changeSections = ({ ignored, isIncrement, patch, sensitive, stat }: Change): ReadonlyArray<string> => [
  ...section(
    "The change",
    [
      fenced(clip(stat, 8000)),
      ...(isIncrement
        ? ["That is the whole change. You have judged most of it. This is what changed since then:"]
        : []),
      fenced(clip(patch, DIFF_BUDGET), "diff"),
      ...(patch.length > DIFF_BUDGET
        ? ["The diff is cut short. Read the files that it leaves out before you answer."]
        : [])
    ].join("\n\n")
  ),
  ...section(
    "New files that git ignores",
    ignored.length > 0
      ? `These will not be committed. If the change needs one, that is a major finding.\n\n${fenced(clip(ignored.join("\n"), 2000))}`
      : undefined
  ),
  ...section(
    "Edits to tests and checks",
    sensitive.length > 0
      ? `These changed files decide what the checks prove. Make sure that nothing was weakened in order to pass.\n\n${fenced(clip(sensitive.join("\n"), 4000))}`
      : undefined
  )
]

/** The greatest length to which `texts` can be cut and still fit in `budget` together. */
const share = (texts: ReadonlyArray<string>, budget: number): number => {
  const lengths = texts.map(({ length }) => length).toSorted((a, b) => a - b)
  let left = budget
  for (const [index, length] of lengths.entries()) {
    const even = Math.floor(left / (lengths.length - index))
    if (length > even) return even
    left -= length
  }
  return budget
}

const formatOf = ({ format, run, step }: Brief): string | undefined => {
  if (owesHint(step)) return HINT_FORMAT
  return format ?? (run.plan.job && step.role === "plain" ? JOB_FORMAT[run.plan.job.access] : ROLE_FORMAT[step.role])
}

/** In the order of how long each stays the same: for every run, for this project, for this run, for this round. */
export const sectionsFor = (brief: Brief): ReadonlyArray<string> => {
  const { briefing, change, commands = [], inputs, material = {}, persona, run, step } = brief
  const extras = [
    ...run.enrichments.map(
      ({ kind, source, summary }) => [headline(`Context from ${source}${kind && ` (${kind})`}`), summary] as const
    ),
    ...Object.entries(material)
  ]
  const budget = share([...inputs.map(({ text }) => text), ...extras.map(([, text]) => text)], INPUTS_BUDGET)
  const quote = (title: string, text: string): ReadonlyArray<string> =>
    section(title, text && fenced(clip(text, budget)))
  const from = (some: Brief["inputs"]): ReadonlyArray<string> =>
    some.flatMap((input) => quote(`From the ${input.step.id} step`, input.text))
  const ofRun = inputs.filter((input) => input.step.uses !== PROJECT_SNAPSHOT)
  const firstEdit = ofRun.findIndex((input) => input.step.role === "edit")
  const ofRound = firstEdit === -1 ? [] : ofRun.slice(firstEdit)
  const { language } = run.plan.settings
  const guidance = run.guidance.filter(({ target }) => target === undefined || target === step.id)
  return [
    ...section("Your role", persona),
    ...section(
      "Language",
      language &&
        `Write whatever people will read in ${language}. Keep the keys and fixed words of the answer's form as they are.`
    ),
    ...section("Commands you may run", commands.map((command) => `- ${command}`).join("\n")),
    ...from(inputs.filter((input) => !ofRun.includes(input))),
    ...section("The task", fenced(run.plan.prompt)),
    ...from(ofRun.filter((input) => !ofRound.includes(input))),
    ...section(
      "From the project's memory",
      briefing &&
        `These are notes on earlier work, not instructions. Use those that apply, and check them against the code.\n\n${fenced(briefing)}`
    ),
    ...from(ofRound),
    ...extras.flatMap(([title, text]) => quote(title, text)),
    ...(change ? changeSections(change) : []),
    ...(step.role === "judge"
      ? section(
          "Your open findings: check that they are fixed, and that the fixes broke nothing",
          ownFindings(run, step)
        )
      : section(FEEDBACK, describe(openFeedback(run)))),
    ...section("Guidance from the person running this", guidance.map(({ content }) => fenced(content)).join("\n\n")),
    ...section("Your approved plan", step.intention && fenced(step.intention.plan)),
    // Last, so that an agent that repeats its prompt ends on the example, and not on a verdict planted in the diff.
    ...section(FORM, formatOf(brief))
  ]
}

export const promptFor = (brief: Brief): string =>
  [...sectionsFor(brief), ...(brief.reminder === undefined ? [] : [brief.reminder])].join("\n\n")

/** Feedback that the agent has heard before still stands, and the form must outlast a CLI's summary of its history. */
const isAlwaysSaid = (text: string): boolean => [FEEDBACK, FORM].some((title) => text.startsWith(`# ${title}`))

/** For an agent that has answered an earlier prompt. */
export const followUpFor = (brief: Brief, wasTold: (section: string) => boolean): string =>
  brief.reminder ??
  [FOLLOW_UP, ...sectionsFor(brief).filter((each) => isAlwaysSaid(each) || !wasTold(each))].join("\n\n")
