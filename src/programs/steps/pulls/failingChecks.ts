/** The `failing-checks` step: what a pull request's CI objects to, with the telling part of each log. */
import { Effect } from "effect"
import { stripVTControlCharacters } from "node:util"
import { redact } from "../../../domain/capture/redact.ts"
import { Refused } from "../../../domain/errors.ts"
import { excerpt } from "../../../domain/review/excerpt.ts"
import { clip, fenced } from "../../../domain/text.ts"
import type { Check } from "../../../domain/tracker/github.ts"
import { shortForm } from "../../../domain/tracker/reference.ts"
import type { Handler } from "../../../services/run/Handlers.ts"
import { GitHub } from "../../../services/tracker/GitHub.ts"
import { subjectOf } from "../outside.ts"

/** A matrix fails the same way many times over, so only this many logs are read. */
const LOGS_READ = 8

const hasFailed = ({ state }: Check): boolean => state === "failed"

const readable = (log: string): string =>
  stripVTControlCharacters(log)
    .replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/gm, "")
    .replaceAll("\r\n", "\n")

export const failingChecks: Handler<GitHub> = {
  name: "failing-checks",
  role: "plain",
  about: "pull",
  task: "Make this pull request's failing checks pass, by fixing the cause. Its commits are already in the files. Do not weaken or skip a check. If the cause is not in the code, change nothing and say what it is.",
  preflight: Effect.fnUntraced(function* (plan) {
    if (plan.follows !== undefined) return
    const subject = yield* subjectOf(plan, "pull")
    const checks = yield* (yield* GitHub).checks(subject.repo, subject.head)
    if (checks.some(hasFailed)) return
    const next = checks.some(({ state }) => state === "pending")
      ? "Some are still running, so try again later."
      : "There is nothing to fix."
    return yield* new Refused({ message: `No check has failed on the last commit of ${shortForm(subject)}. ${next}` })
  }),
  run: Effect.fnUntraced(function* ({ run }) {
    const { head, repo } = yield* subjectOf(run.plan, "pull")
    const github = yield* GitHub
    const failed = run.plan.follows === undefined ? (yield* github.checks(repo, head)).filter(hasFailed) : []
    const parts = yield* Effect.forEach(
      failed,
      Effect.fnUntraced(function* ({ job, name, summary, url }, index) {
        const log = job === undefined || index >= LOGS_READ ? undefined : yield* github.jobLog(repo, job)
        const shown = log === undefined ? "Its log is not at hand." : fenced(excerpt(redact(readable(log)), 8000))
        return [`## ${name}`, url, clip(summary, 4000), shown].filter(Boolean).join("\n\n")
      }),
      { concurrency: 4 }
    )
    return { output: parts.join("\n\n"), summary: `Failed: ${failed.map(({ name }) => name).join(", ") || "none now"}` }
  })
}
