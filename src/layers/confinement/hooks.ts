/**
 * Git hooks come from the user's checkout, but run the tests and tools of the tree under work. Git itself stays outside,
 * where the keys for signing and pushing are, and calls a stand-in that runs each hook confined.
 */
import { Effect, type FileSystem, type PlatformError, type Scope } from "effect"
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs"
import { basename, dirname, join } from "node:path"
import { GIT, matching, xdg } from "../../domain/settings/variables.ts"
import type { Environment } from "../../services/system/Environment.ts"
import type { SpawnFailed } from "../../services/system/Processes.ts"
import type { Enclosure, Hooks } from "../../services/workspace/Confinement.ts"

/**
 * A hook may stage and stash, so it gets a copy of the git directory that does not last. What it did comes out on
 * stdout, as data: a patch for the index, or the commit message.
 */
const INSIDE = `set -e
hook=$2 copy=/run/rick-hook head=$(git rev-parse HEAD)
own=$(git rev-parse --absolute-git-dir) common=$(git rev-parse --path-format=absolute --git-common-dir)
shift $(($1 + 1))
unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE
export GIT_LFS_SKIP_PUSH=1
mkdir -p $copy/objects/info
echo "$common/objects" > $copy/objects/info/alternates
for part in refs packed-refs reftable shallow info config; do [ ! -e "$common/$part" ] || cp -R "$common/$part" $copy; done
for part in HEAD MERGE_HEAD COMMIT_EDITMSG index; do [ ! -e "$own/$part" ] || cp -p "$own/$part" $copy; done
ln -s "$common/hooks" $copy/hooks
git config --file $copy/config core.bare false
git config --file $copy/config core.worktree "$PWD"
echo "gitdir: $copy" > .git
git -c core.hooksPath=/dev/null update-ref --no-deref HEAD $head
case $hook in
  */pre-commit) before=$(git write-tree); "$hook" >&2; git diff-index --cached --binary "$before";;
  *commit-msg) shift; "$hook" $copy/COMMIT_EDITMSG "$@" >&2; cat $copy/COMMIT_EDITMSG;;
  *) "$hook" "$@" >&2;;
esac`

const HINT =
  "Hooks are confined. If this one needs a path outside the workspace, add it to `confine.read` or `confine.write`."

const KEEP_MESSAGE = 'cat "$0.out" > "$1"'

/** What the stand-in does outside once the hook has agreed. No other hook runs. */
const AFTERWARDS = {
  "pre-commit": '[ ! -s "$0.out" ] || git apply --cached --whitespace=nowarn "$0.out"',
  "prepare-commit-msg": KEEP_MESSAGE,
  "commit-msg": KEEP_MESSAGE,
  "post-commit": "",
  "pre-push": ""
}

/** Uploading large files needs the user's login, and runs nothing of the tree's. */
const LFS = { calls: /\bgit[ -]lfs pre-push\b/, upload: 'git lfs pre-push "$@" < "$0.in"' }

const quoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`

const modeOf = (path: string): number | undefined => {
  try {
    const stats = statSync(path)
    return stats.isFile() ? stats.mode : undefined
  } catch {
    return undefined
  }
}
const isProgram = (path: string): boolean => ((modeOf(path) ?? 0) & 0o111) !== 0

/** A hook and the scripts that it hands on to. It would pass over one that is out of sight, and agree. */
const scriptsOf = (name: string, { directory, gitDir }: Hooks): ReadonlyArray<string> => {
  const hook = join(directory, name)
  return [
    hook,
    // Husky's hooks are in `_`, and call the script of the same name beside it.
    ...(basename(directory) === "_" ? [join(dirname(directory), name)] : []),
    // A hook for all of a user's repositories calls the repository's own.
    ...(readFileSync(hook, "utf8").includes("--git-common-dir") ? [join(gitDir, "hooks", name)] : []),
    ...(existsSync(`${hook}.d/`) ? readdirSync(`${hook}.d`).map((part) => join(`${hook}.d`, part)) : [])
  ].filter(modeOf)
}

interface Tools {
  readonly wrap: Enclosure["wrap"]
  readonly fs: FileSystem.FileSystem
  readonly environment: Environment["Service"]
  /** A private directory. */
  readonly scratch: string
}

export const standInHooks = Effect.fnUntraced(function* (
  hooks: Hooks,
  { environment: { userHome, variables }, fs, scratch, wrap }: Tools
): Effect.fn.Return<string, SpawnFailed | PlatformError.PlatformError, Scope.Scope> {
  const { directory, project, settings, workspace } = hooks
  const standIns = yield* fs.makeTempDirectory({ directory: scratch })
  // The user's own commits run what is in pre-commit's usual cache.
  const cache = join(xdg(variables, "CACHE"), "rick", "pre-commit")
  const withheld = Object.keys(matching(variables, GIT)).filter((name) => !/^GIT_(AUTHOR|COMMITTER|EXEC)_/.test(name))

  for (const [name, afterwards] of Object.entries(AFTERWARDS)) {
    if (!isProgram(join(directory, name))) continue
    const scripts = scriptsOf(name, hooks)
    const text = scripts.map((script) => readFileSync(script, "utf8")).join("\n")
    // pre-commit and lefthook write the path of their own program into the hook.
    const programs = (text.match(/(?<=')\/[^'\n]+|(?<=")\/[^"\n]+|\/[^\s"';|&()]+/g) ?? []).filter(isProgram)
    // As arguments, these files come into sight with what lies beside them.
    const files = [...new Set([...scripts, ...programs])]
    if (text.includes("pre-commit.com")) yield* fs.makeDirectory(cache, { recursive: true })
    const { args, command } = yield* wrap(
      {
        command: "/bin/sh",
        args: ["-c", INSIDE, name, String(files.length), ...files],
        cwd: workspace,
        env: variables
      },
      {
        role: "edit",
        project,
        settings,
        read: [join(xdg(variables, "CONFIG"), "husky"), join(userHome, ".huskyrc")],
        write: [cache],
        copies: [join(workspace, ".git")]
      }
    )
    const isPush = name === "pre-push"
    const script = [
      "#!/bin/sh",
      isPush ? 'cat > "$0.in"' : ': > "$0.in"',
      `(unset ${[...withheld, "GIT_CONFIG_PARAMETERS"].join(" ")}; export PRE_COMMIT_HOME=${quoted(cache)}`,
      // A remote's URL may hold a password.
      isPush
        ? `bare() { printf %s "$1" | sed 's|^\\(https*://\\)[^/]*@|\\1|'; }; set -- "$(bare "$1")" "$(bare "$2")"`
        : "",
      `PATH=${quoted(settings.path)} exec ${[command, ...args].map(quoted).join(" ")} "$@") < "$0.in" > "$0.out" ||`,
      `  { echo ${quoted(HINT)} >&2; exit 1; }`,
      isPush && LFS.calls.test(text) ? LFS.upload : afterwards
    ]
    yield* fs.writeFileString(join(standIns, name), `${script.join("\n")}\n`, { mode: 0o700 })
  }
  return standIns
})
