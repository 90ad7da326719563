/** Reads the commit that a run starts from, which neither an agent nor an uncommitted edit can change. */
import { Effect } from "effect"
import { randomUUID } from "node:crypto"
import type { Plan, Repository } from "../../domain/run/plan.ts"
import type { Project } from "../../domain/workspace/detect.ts"
import { Git, type GitFailed } from "../../services/workspace/Git.ts"

/** The files in which a project says how to work on it. */
export const GUIDES = /^(AGENTS|CLAUDE|CONTRIBUTING)\.md$/

/** A pull request's own commits do not get to choose the checks or the guides. */
export const trustedBase = ({ subject }: Plan, repo: Repository): Repository =>
  subject?.kind === "pull" ? { ...repo, base: subject.fork_point } : repo

export const readBase = Effect.fnUntraced(function* (
  repo: Repository,
  choose: (files: ReadonlyArray<string>) => ReadonlyArray<string>
): Effect.fn.Return<Project, GitFailed, Git> {
  const git = yield* Git
  const files = (yield* git(repo.path, ["ls-tree", "-r", "-z", "--name-only", repo.base])).split("\0").filter(Boolean)
  const chosen = choose(files).filter((file) => !file.includes("\n"))
  if (chosen.length === 0) return { files, texts: new Map() }
  const separator = randomUUID()
  const stdin = chosen.map((file) => `${repo.base}:${file}\n`).join("")
  const texts = (yield* git(repo.path, ["cat-file", `--batch=${separator}`], { stdin }))
    .split(`${separator}\n`)
    .slice(1)
  return { files, texts: new Map(chosen.map((file, index) => [file, texts[index]?.replace(/^\uFEFF/, "") ?? ""])) }
})
