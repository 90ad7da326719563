/** The `context-snapshot` step: what a newcomer would look up first, gathered without a model. */
import { Effect } from "effect"
import { PROJECT_SNAPSHOT } from "../../domain/agent/prompt.ts"
import { clip, plural } from "../../domain/text.ts"
import type { Handler } from "../../services/run/Handlers.ts"
import { Git } from "../../services/workspace/Git.ts"
import { GUIDES, readBase, trustedBase } from "./baseFiles.ts"
import { siteOf } from "./site.ts"

const TEMPLATE = /^(\.github\/|docs\/)?pull_request_template\.md$/i
const LISTED = 120

/** Every file of a small project; of a large one, the directories with their sizes, as deep as fits. */
const outline = (files: ReadonlyArray<string>): string => {
  if (files.length <= LISTED) return files.join("\n")
  const atDepth = (depth: number): ReadonlyArray<string> =>
    [...Map.groupBy(files, (file) => file.split("/", depth).join("/"))].map(([name, inside]) =>
      inside[0] === name ? name : `${name}/ (${inside.length} files)`
    )
  const deep = atDepth(2)
  return (deep.length <= LISTED ? deep : atDepth(1)).slice(0, LISTED).join("\n")
}

/** Files whose own name the task uses. */
const mentioned = (files: ReadonlyArray<string>, task: string): ReadonlyArray<string> => {
  const words = new Set(task.toLowerCase().match(/[\w-]{4,}/g))
  return files.filter((file) => words.has(/([^/.]+)[^/]*$/.exec(file)?.[1]?.toLowerCase() ?? "")).slice(0, 20)
}

export const contextSnapshot: Handler<Git> = {
  name: PROJECT_SNAPSHOT,
  role: "plain",
  needsRepo: true,
  run: Effect.fnUntraced(function* (context) {
    const { repo, settings } = yield* siteOf(context)
    const { plan } = context.run
    const git = yield* Git
    const [{ files, texts }, commits] = yield* Effect.all(
      [
        readBase(trustedBase(plan, repo), (all) =>
          all.filter((file) => GUIDES.test(file) || (plan.destination?.pull && TEMPLATE.test(file)))
        ),
        git(repo.path, ["log", "-10", "--no-merges", "--no-show-signature", "--format=%s", repo.base, "--"])
      ],
      { concurrency: 2 }
    )
    // What changes most often comes last, to keep a prompt's start the same.
    const parts: ReadonlyArray<readonly [string, string]> = [
      ...[...texts].map(
        ([name, text]) =>
          [
            TEMPLATE.test(name)
              ? "The project's pull request template, which the developer's account of the change should fill in"
              : `The project's ${name}`,
            clip(text.trim(), 9000 / texts.size)
          ] as const
      ),
      ["Checks that must pass", Object.values(settings.checks ?? {}).join("\n")],
      ["Files", outline(files)],
      ["Recent commits", commits],
      ["Files that the task names", files.length > LISTED ? mentioned(files, context.prompt).join("\n") : ""]
    ]
    const output = parts.flatMap(([title, body]) => (body === "" ? [] : [`${title}:\n${body}`])).join("\n\n")
    return { output, summary: plural(files.length, "file") }
  })
}
