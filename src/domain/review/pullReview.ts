/** The review that is posted on a pull request. */
import { clip, headline, shortId } from "../text.ts"
import type { NewReview } from "../tracker/github.ts"
import { hidden, inert } from "../tracker/postedText.ts"
import type { PatchedFile } from "./patch.ts"
import type { Finding } from "./verdict.ts"

/** GitHub takes 65,536 characters in a body. Escaping can make a text five times as long. */
const LONGEST_FINDING = 4000
const BODY_BUDGET = 60_000

export interface Draft {
  readonly summary: string
  /** The most important first. */
  readonly findings: ReadonlyArray<Finding>
  readonly commit: string
  /** The pull request's last commit by now. */
  readonly latest: string
  readonly answered: ReadonlyArray<string>
  readonly failed: ReadonlyArray<string>
  readonly mark: string
}

const LABELS = { critical: "Critical", major: "Major", minor: "Minor" }

/** The text has paragraphs of its own, so that it reads the same here as it did to `inert`. */
const worded = ({ description, severity }: Finding, place = ""): string =>
  `**${LABELS[severity]}**${place}\n\n${inert(clip(description.trim(), LONGEST_FINDING))}`

const placeOf = ({ file, line }: Finding): string =>
  file ? ` in \`${headline(file, 300).replaceAll("`", "'")}${line ? `:${line}` : ""}\`` : ""

/** A finding is an inline comment if its line is in one of the hunks of `files`. Otherwise it goes in the body. */
export const composeReview = (draft: Draft, files: ReadonlyArray<PatchedFile>): NewReview => {
  const { answered, commit, failed, latest } = draft
  const comments: Array<NewReview["comments"][number]> = []
  const parts = [inert(clip(draft.summary, LONGEST_FINDING))]
  let unsaid = 0
  for (const finding of draft.findings) {
    const { file, line = 0 } = finding
    const shown = files.find(
      ({ hunks, path }) => path === file && hunks.some(([from, to]) => from <= line && line <= to)
    )
    const text = worded(finding, shown ? "" : placeOf(finding))
    if (shown) comments.push({ path: shown.path, line, body: text })
    else if (parts.join("\n\n").length + text.length <= BODY_BUDGET) parts.push(text)
    else unsaid++
  }
  const remarks = [
    `Reviewed by Rick at ${shortId(commit)}: ${answered.join(", ")}.`,
    failed.length > 0 && `Not covered, because the reviewer failed: ${failed.join(", ")}.`,
    latest !== commit && `The pull request has since moved on to ${shortId(latest)}, which this review does not cover.`,
    unsaid > 0 && `There was no room for ${unsaid} more.`
  ]
  const body = [...parts, "---", remarks.filter(Boolean).join(" "), hidden(draft.mark)].join("\n\n")
  return { commit, event: "COMMENT", body, comments }
}
