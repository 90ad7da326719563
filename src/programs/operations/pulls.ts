/** Operations on pull requests that are no run's. */
import { Effect } from "effect"
import { existsSync } from "node:fs"
import { resolve } from "node:path"
import { asRefused, Refused } from "../../domain/errors.ts"
import { readReference } from "../../domain/tracker/reference.ts"
import { pullAmong } from "../../domain/workspace/remote.ts"
import type { Operations } from "../../services/system/Api.ts"
import { Environment } from "../../services/system/Environment.ts"
import { GitHub } from "../../services/tracker/GitHub.ts"
import { Git } from "../../services/workspace/Git.ts"
import { Remotes } from "../../services/workspace/Remotes.ts"

const refused = Effect.mapError(asRefused)

export const pullOperations: Effect.Effect<
  Pick<Operations, "pullDiff">,
  never,
  GitHub | Git | Remotes | Environment
> = Effect.gen(function* () {
  const github = yield* GitHub
  const git = yield* Git
  const remotes = yield* Remotes
  const { cwd, home } = yield* Environment

  const pullOf = Effect.fnUntraced(function* (repo: string, number: number | undefined, project: string) {
    const directory = resolve(project, repo)
    if (number !== undefined && (repo === "" || existsSync(resolve(directory, ".git"))))
      return yield* Effect.fromResult(pullAmong(yield* refused(remotes.list(directory)), yield* github.host, number))
    const named = readReference(repo) ?? readReference(`${repo}#${number}`)
    if (named?.kind === "github") return named
    return yield* new Refused({
      message: "Give a workflow_id, a pull request's URL as repo, or owner/name and a pr_number."
    })
  })

  return {
    pullDiff: Effect.fnUntraced(function* ({ number, project = cwd, repo = "", stat }) {
      const patch = yield* github.diff(yield* pullOf(repo, number, project))
      return stat && patch !== "" ? yield* refused(git(home, ["apply", "--stat"], { stdin: patch })) : patch
    })
  }
})
