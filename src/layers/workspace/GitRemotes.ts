import { type Duration, Effect, Layer } from "effect"
import { randomUUID } from "node:crypto"
import { redact } from "../../domain/capture/redact.ts"
import { Git, GitFailed } from "../../services/workspace/Git.ts"
import { Remotes } from "../../services/workspace/Remotes.ts"

const ADVICE =
  "Check the network, and that git can reach it without asking for a password (for GitHub: `gh auth setup-git`)."

const make = Effect.gen(function* () {
  const git = yield* Git

  const reach = (
    checkout: string,
    [command = "", ...options]: ReadonlyArray<string>,
    [remote = "", ...refs]: ReadonlyArray<string>,
    duration: Duration.Input = "40 seconds"
  ): Effect.Effect<string, GitFailed> =>
    git(checkout, [command, ...options, "--", remote, ...refs]).pipe(
      Effect.timeoutOrElse({ duration, orElse: () => new GitFailed({ message: `git ${command} timed out` }) }),
      Effect.mapError(({ message }) => new GitFailed({ message: redact(`The remote ${remote}: ${message} ${ADVICE}`) }))
    )

  const list = Effect.fnUntraced(function* (checkout: string) {
    const names = (yield* git(checkout, ["remote"])).split("\n").filter(Boolean)
    return yield* Effect.forEach(
      names.toSorted((a, b) => Number(b === "origin") - Number(a === "origin")),
      (name) =>
        Effect.all([
          Effect.orElseSucceed(git(checkout, ["config", "--get", `remote.${name}.url`]), () => ""),
          git(checkout, ["ls-remote", "--get-url", "--", name])
        ]).pipe(Effect.map((urls) => ({ name, urls })))
    )
  })

  const tip = (checkout: string, remote: string, ref: string): Effect.Effect<string | undefined, GitFailed> =>
    Effect.map(
      reach(checkout, ["ls-remote"], [remote, ref]),
      (lines) =>
        lines
          .split("\n")
          .find((line) => line.endsWith(`\t${ref}`))
          ?.split("\t")[0]
    )

  const fetch = Effect.fnUntraced(function* (checkout: string, remote: string, ref: string) {
    const commit = yield* tip(checkout, remote, ref)
    if (
      commit === undefined ||
      (yield* Effect.isSuccess(git(checkout, ["rev-list", "--quiet", "--objects", commit, "--not", "--all"])))
    )
      return commit
    const options = [
      "--quiet",
      "--no-tags",
      "--no-prune",
      "--no-write-fetch-head",
      "--no-recurse-submodules",
      "--refmap="
    ]
    yield* reach(checkout, ["fetch", ...options], [remote, ref], "10 minutes")
    return commit
  })

  return Remotes.of({
    list,
    tip,
    fetch,
    defaultBranch: (checkout, remote) =>
      Effect.map(
        reach(checkout, ["ls-remote", "--symref"], [remote, "HEAD"]),
        (lines) => /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(lines)?.[1]
      ),
    checkPush: (checkout, remote, commit) =>
      Effect.asVoid(
        reach(
          checkout,
          ["push", "--dry-run", "--no-follow-tags", "--no-recurse-submodules"],
          [remote, `${commit}:refs/heads/rick-${randomUUID()}`]
        )
      )
  })
})

export const layer: Layer.Layer<Remotes, never, Git> = Layer.effect(Remotes, make)
