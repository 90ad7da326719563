/** The `workspace` step: the run's own worktree, set up and ready to work in. */
import { Effect, FileSystem } from "effect"
import { isAbsolute, join, normalize } from "node:path"
import { Refused } from "../../domain/errors.ts"
import type { Plan, Repository } from "../../domain/run/plan.ts"
import type { RunSettings } from "../../domain/settings/settings.ts"
import { shortId } from "../../domain/text.ts"
import { detect, worthReading } from "../../domain/workspace/detect.ts"
import { type Handler, StepFailed } from "../../services/run/Handlers.ts"
import { Git } from "../../services/workspace/Git.ts"
import { Workspaces } from "../../services/workspace/Workspaces.ts"
import { readBase, trustedBase } from "./baseFiles.ts"
import { runsChecks } from "./checks.ts"
import { siteOf } from "./site.ts"

const UNCOMMITTED = "Your checkout has uncommitted changes. The run starts from a commit and does not see them."

const checkCopies = Effect.fnUntraced(function* (
  repo: Repository,
  { copy }: RunSettings,
  tracked: ReadonlyArray<string>
) {
  const fs = yield* FileSystem.FileSystem
  for (const name of copy) {
    const refuse = (why: string): Refused =>
      new Refused({ message: `\`copy\` names ${name}, which ${why}. Correct the setting.` })
    const path = normalize(join(name, "/"))
    if (isAbsolute(name) || /^(\.|\.\.|\.git)\//.test(path))
      return yield* refuse("is not one of the repository's files")
    if (tracked.some((file) => `${file}/`.startsWith(path)))
      return yield* refuse("is committed, so workspaces already have it")
    if (!(yield* fs.exists(join(repo.path, name)))) return yield* refuse(`is not in ${repo.path}`)
  }
})

/** Fills in whatever the settings leave to detection. */
const prepare = Effect.fnUntraced(
  function* (plan: Plan) {
    const { repo, settings } = plan
    if (repo === undefined) return plan
    const git = yield* Git
    const [project, changes] = yield* Effect.all(
      [readBase(trustedBase(plan, repo), worthReading), git(repo.path, ["status", "--porcelain", "--", ":!.rick"])],
      { concurrency: 2 }
    )
    yield* checkCopies(repo, settings, project.files)
    const found = detect(project)
    return {
      ...plan,
      notes: changes === "" ? plan.notes : [...plan.notes, UNCOMMITTED],
      settings: {
        ...settings,
        setup: settings.setup ?? found.setup,
        relock: settings.setup === undefined || settings.setup === found.setup ? found.relock : undefined,
        checks: settings.checks ?? found.checks,
        allow: [...found.runners, ...settings.allow]
      }
    }
  },
  Effect.mapError(({ message }) => new Refused({ message }))
)

export const workspace: Handler<Workspaces | Git | FileSystem.FileSystem> = {
  name: "workspace",
  role: "plain",
  needsRepo: true,
  prepare,
  run: Effect.fnUntraced(function* (context) {
    const site = yield* siteOf(context)
    const summary = `From ${shortId(site.repo.base)}`
    if (context.run.workspace !== undefined) return { summary }
    const workspaces = yield* Workspaces
    if (context.run.steps.some(runsChecks)) yield* workspaces.anticipateChecks(site)
    const path = yield* Effect.catchTag(workspaces.create(site), "SetupFailed", ({ message }) => {
      const next = `Correct \`setup\` in .rick/config.yaml, then run \`rick retry ${shortId(site.run)}\`.`
      return new StepFailed({ message: `${message}\n${next}` })
    })
    return { summary, workspace: path, tree: site.repo.base_tree }
  })
}
