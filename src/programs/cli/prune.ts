/** `rick gc` and `rick erase`. */
import { Effect } from "effect"
import { Command, Flag } from "effect/cli"
import type { Collected } from "../../domain/api/upkeep.ts"
import { plural, shortId } from "../../domain/text.ts"
import { Api } from "../../services/system/Api.ts"
import { harmless } from "./format.ts"
import { report, runId, toggle } from "./root.ts"

const size = (bytes: number): string =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`

const describe = ({ before, bundles, dry_run, kept, transcripts, workspaces }: Collected): string => {
  const of = (what: string, { bytes, runs }: Collected["bundles"]): ReadonlyArray<string> =>
    runs === 0 ? [] : [`the ${what} of ${plural(runs, "run")} (${size(bytes)})`]
  const gone = [
    ...(workspaces.length === 0 ? [] : [plural(workspaces.length, "workspace")]),
    ...of("transcripts", transcripts),
    ...of("bundles", bundles)
  ]
  return [
    gone.length === 0
      ? `Nothing to remove from runs that ended before ${before.slice(0, 16).replace("T", " ")} UTC.`
      : `${dry_run ? "Would remove" : "Removed"} ${new Intl.ListFormat("en-GB").format(gone)}.`,
    ...kept.map(({ reason, what, workflow_id }) => `Keeping the ${what} of ${shortId(workflow_id)}. ${reason}`),
    ...(kept.some(({ what }) => what === "workspace") ? ["To remove one anyway: rick workspaces clean ID --force"] : [])
  ].join("\n")
}

export const gc = Command.make(
  "gc",
  {
    older_than: Flag.String("older-than").pipe(
      Flag.withMetavar("AGE"),
      Flag.withDescription("How long ago a run must have ended: 12h, 30d, 8w, a date, or 0 (default: 30d)"),
      Flag.withDefault("30d")
    ),
    dry_run: toggle("dry-run", "Say what would go, and remove nothing"),
    rewrite: toggle("rewrite", "Also rewrite the database, leaving no copy of what was deleted. Runs wait meanwhile")
  },
  Effect.fnUntraced(function* (asked) {
    const collected = yield* (yield* Api).gc(asked)
    yield* report(
      collected,
      () => harmless(describe(collected)) + (asked.rewrite && !asked.dry_run ? "\nRewrote the database." : "")
    )
  })
).pipe(
  Command.withDescription("Remove old runs' workspaces and transcripts. Their work and results stay"),
  Command.withExamples([
    { command: "rick gc --dry-run", description: "See what runs older than 30 days would give back" },
    { command: "rick gc --older-than 7d", description: "Keep only the last week's" }
  ])
)

export const erase = Command.make(
  "erase",
  { id: runId },
  Effect.fnUntraced(function* (asked) {
    const erased = yield* (yield* Api).erase(asked)
    const { lessons, stays, workflow_id } = erased
    const head = `Erased the text of run ${shortId(workflow_id)}${lessons > 0 ? ` and ${plural(lessons, "lesson")}` : ""}.`
    yield* report(erased, () => harmless([`${head} What stays:`, ...stays.map((each) => `- ${each}`)].join("\n")))
  })
).pipe(
  Command.withDescription("Erase an ended run's prompt, outputs, findings and lessons for good. It cannot be retried"),
  Command.withExamples([{ command: "rick erase 3f9a", description: "Erase one run's text, and list what stays" }])
)
