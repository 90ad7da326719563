/** What a request says about its subject. */
import { Result } from "effect"
import { DEFAULT_DAG, type StartRequest } from "../run/plan.ts"
import { readReference, type Reference, shortForm } from "./reference.ts"
import { sourceOf, type Subject } from "./subject.ts"

/** The things that it names, most specific first. A prompt counts if it is nothing but a reference. */
export const referencesIn = ({ prompt, source, ticket }: StartRequest): ReadonlyArray<Reference> =>
  [source, ticket, prompt].flatMap((text) => readReference(text) ?? [])

/** The prompt, unless it only names the subject. */
const ownWords = ({ prompt }: StartRequest): string => (readReference(prompt) ? "" : prompt.trim())

export const PULL_DAGS = "Choose what to do with it: the workflow pr-review, pr-feedback or ci-fix."

/** With no Jira to ask, a ticket that comes with a prompt is only a label. */
export const chooseDag = (request: StartRequest, hasJira: boolean): Result.Result<string, string> => {
  if (request.dag !== undefined) return Result.succeed(request.dag)
  if (request.pr_number !== undefined) return Result.fail(`That is a pull request. ${PULL_DAGS}`)
  switch (referencesIn(request)[0]?.kind) {
    case "ticket":
      return Result.succeed(hasJira || ownWords(request) === "" ? "jira-dev" : DEFAULT_DAG)
    case "github":
      return Result.succeed("github-dev")
    case "page":
      return Result.fail("That is a Confluence page. Choose what to do with it: the workflow plan-btu or plan-jira.")
    case undefined:
      return Result.succeed(DEFAULT_DAG)
  }
}

const labelOf = (reference: Reference | undefined): string | undefined => {
  if (reference?.kind === "ticket") return reference.key
  return reference?.kind === "github" ? shortForm(reference) : undefined
}

/** One spelling for each ticket, by which its runs are found. Anything else stays as it was typed. */
export const ticketLabel = (typed: string): string => labelOf(readReference(typed)) ?? typed

/** The label of the first ticket or issue that it names. */
export const ticketIn = (request: StartRequest): string | undefined => referencesIn(request).map(labelOf).find(Boolean)

const nameOf = (subject: Subject): string => {
  if (subject.kind === "page") return "The page"
  return subject.kind === "ticket" ? subject.key : shortForm(subject)
}

/** The request as the run keeps it. */
export const describeRequest = (
  request: StartRequest,
  subject: Subject | undefined,
  task?: string
): Pick<StartRequest, "prompt" | "source" | "ticket"> => {
  const ticket = request.ticket && ticketLabel(request.ticket)
  if (subject === undefined) return { prompt: request.prompt, source: request.source, ticket }
  const isSubject = readReference(request.source)?.kind === ("repo" in subject ? "github" : subject.kind)
  return {
    prompt: [`${nameOf(subject)}: ${subject.title}`, task, ownWords(request)].filter(Boolean).join("\n\n"),
    source: request.source && !isSubject ? request.source : sourceOf(subject),
    ticket:
      subject.kind === "ticket" || subject.kind === "issue"
        ? nameOf(subject)
        : readReference(ticket)?.kind === "ticket"
          ? ticket
          : undefined
  }
}
