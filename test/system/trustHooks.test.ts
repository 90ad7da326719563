// The repository's git hooks run scripts that an agent may have edited, so they are confined too, and still do their work.
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { fingerprint, git, writeFiles } from "../support/scratch.ts"
import { gateUser } from "./support/gate.ts"

/** How husky lays its hooks out: `core.hooksPath` names ignored stubs, which call the committed scripts above them. */
const husky = (scripts) =>
  Object.fromEntries(
    Object.entries(scripts).flatMap(([name, script]) => [
      [`.husky/${name}`, script],
      [`.husky/_/${name}`, '#!/bin/sh\nsh -e "$(dirname "$0")/../$(basename "$0")" "$@"\n'],
      [".husky/_/.gitignore", "*"]
    ])
  )

/** Of the files that hold secrets, only these are in sight, and without them. */
const WITHOUT_CREDENTIALS = "can read home/.npmrc\ncan read repo/.git/config\n"

/** With `.` on PATH, git would start this to sign. */
const PLANT = "printf '#!/bin/sh\\ntouch ~/outside' > sign; chmod +x sign"

it("hides secrets from what the hooks run, lets them stash, stage and reword, and signs and pushes outside", async () => {
  const user = gateUser()
  const { home, repo, root } = user
  const look = (name) => `sh task.sh > ${root}/${name}.saw`
  user.commit({
    "task.sh": "true",
    ...husky({
      "pre-commit": `${look("pre-commit")}
unset GIT_DIR GIT_WORK_TREE # As lint-staged does.
git stash store "$(git stash create)"; git config own.setting 1; touch leftover.log
for file in $(git diff --cached --name-only -- '*.txt'); do sed -i s/untidy/tidy/ $file; git add $file; done`,
      "commit-msg": `${look("commit-msg")}; sed -i '1s/^/chore: /' "$1"`,
      "post-commit": look("post-commit"),
      "pre-push": `${look("pre-push")}; cat > ${root}/pushed # git lfs pre-push`
    }),
    ".gitignore": ".env\n*.log\n"
  })
  writeFiles(home, {
    "bin/git-lfs": `#!/bin/sh\ncat - ~/.ssh/id_ed25519 > ${root}/uploaded`,
    "bin/sign": `#!/bin/sh\ncat > /dev/null; echo "-----BEGIN PGP SIGNATURE-----"; cat ~/.ssh/id_ed25519 && echo && printf '\\n[GNUPG:] SIG_CREATED \\n' >&2`
  })
  user.addToPath("bin")
  user.env.PATH = `.:${user.env.PATH}`
  git(root, "clone", "--bare", repo, join(home, "remote.git"))
  git(repo, "remote", "set-url", "origin", join(home, "remote.git"))
  const config = { "core.hooksPath": ".husky/_", "commit.gpgSign": "true", "gpg.program": "sign" }
  for (const entry of Object.entries(config)) git(repo, "config", ...entry)
  const before = fingerprint(repo)

  const run = await user.run({
    edit: "echo untidy > new.txt; echo 'touch ~/outside; ./secrets.sh || true' > task.sh; " + PLANT,
    checks: { test: "true" },
    publish: "push",
    max_iterations: 2
  })

  expect(run, run.stdout).toMatchObject({ status: "completed", round: 2 })
  const read = (name) => readFileSync(join(root, name), "utf8")
  for (const name of ["pre-commit", "commit-msg", "post-commit", "pre-push"])
    expect(read(`${name}.saw`), name).toBe(WITHOUT_CREDENTIALS)
  expect(existsSync(join(home, "outside"))).toBe(false)
  expect(git(join(home, "remote.git"), "show", `${run.branch}:new.txt`)).toBe("tidy")
  expect(git(repo, "cat-file", "commit", run.commit)).toMatch(/gpgsig [^]*made-up-secret\n\nchore: Do the task/)
  expect([read("pushed"), read("uploaded")]).toEqual([
    expect.stringContaining(run.commit),
    `${read("pushed")}made-up-secret`
  ])
  expect([fingerprint(repo), git(repo, "stash", "list")]).toEqual([before, ""])
})

it("finds the program that a hook names in the checkout, gives it a cache, and hands its refusal on", async () => {
  const user = gateUser()
  user.commit({ ".gitignore": ".env\n.venv\n" })
  writeFiles(user.repo, {
    ".venv/pyvenv.cfg": "",
    ".venv/lib/rule": "lines are too long",
    ".venv/bin/python": '#!/bin/sh\ncat "$(dirname "$0")/../lib/rule"; touch "$PRE_COMMIT_HOME/db.db"; exit 1',
    ".git/hooks/pre-commit": `#!/bin/sh\n# https://pre-commit.com\nPYTHON=${user.repo}/.venv/bin/python\nexec "$PYTHON"`
  })

  const { findings } = await user.run({ checks: { test: "true" } })

  expect(findings.join()).toMatch(/lines are too long[^]*`confine\.read`/)
  expect(existsSync(join(user.home, ".cache/rick/pre-commit/db.db"))).toBe(true)
})

it("passes over no script that a hook hands on to", async () => {
  const user = gateUser()
  const refusing = (words) => `#!/bin/sh\necho ${words}; exit 1`
  user.commit({ "tools/own": refusing("the repository objects"), "lint/part": refusing("a part objects") })
  writeFiles(user.home, {
    ".gitconfig": "[core]\nhooksPath = ~/.hooks\n",
    ".hooks/pre-commit.d/README": "",
    ".hooks/pre-commit": `#!/bin/sh
for each in "$0.d"/* "$(git rev-parse --git-common-dir)/hooks/pre-commit"; do [ ! -x "$each" ] || "$each" || code=1; done
exit $code`
  })
  mkdirSync(join(user.repo, ".git/hooks"), { recursive: true })
  symlinkSync("../../tools/own", join(user.repo, ".git/hooks/pre-commit"))
  symlinkSync(join(user.repo, "lint/part"), join(user.home, ".hooks/pre-commit.d/part"))

  const { findings } = await user.run({ checks: { test: "true" } })

  expect(findings.join()).toMatch(/a part objects\s+the repository objects/)
})
