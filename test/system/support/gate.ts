// A user with secrets in their home, whose scripted agent makes a change for the gate to check.
import { join } from "node:path"
import { expect } from "vitest"
import { git, makeRepo, writeFiles } from "../../support/scratch.ts"
import { newUser, PASS } from "../../support/user.ts"
import { program, SYSTEM_PATH } from "./programs.ts"

const MADE_UP = "made-up-secret"

const HOME_SECRETS = {
  ".ssh/id_ed25519": MADE_UP,
  ".cargo/credentials.toml": `[registry]\ntoken = "${MADE_UP}"\n`,
  ".npmrc": `//registry.example.invalid/:_authToken=${MADE_UP}\noffline=true\n`,
  ".config/rick/env": `JIRA_TOKEN=${MADE_UP}\n`
}

export const SECRET_FILES = [
  ...Object.keys(HOME_SECRETS).map((name) => `home/${name}`),
  "home/state/token",
  "repo/.env",
  "repo/.git/config"
]

/** Names each secret that it can read, and fails if there is one. */
const lookForSecrets = (root) => `#!/bin/sh
found=$(
  for name in ${SECRET_FILES.join(" ")}; do grep -qs . "${root}/$name" && echo "can read $name"; done
  git config --list | grep -q ${MADE_UP} && echo "can read the remote"
  env | grep -q ${MADE_UP} && echo "can read a variable"
)
echo "\${found:-nothing private in sight}"
test -z "$found"
`

export const gateUser = () => {
  program("bwrap")
  const user = newUser({ PATH: SYSTEM_PATH, GITHUB_TOKEN: MADE_UP, NPM_TOKEN: MADE_UP })
  writeFiles(user.home, HOME_SECRETS)
  const repo = join(user.root, "repo")

  return {
    ...user,
    repo,
    /** Puts directories under HOME first on the user's PATH. */
    addToPath: (...directories) => {
      user.env.PATH = [...directories.map((directory) => join(user.home, directory)), user.env.PATH].join(":")
    },
    /** Commits `files`, with `secrets.sh` for the project's tests to call. */
    commit: (files) => {
      makeRepo(repo, { ".gitignore": ".env\n", ".env": MADE_UP, "secrets.sh": lookForSecrets(user.root), ...files })
      git(repo, "remote", "add", "origin", `https://user:${MADE_UP}@example.invalid/repo.git`)
    },
    /** Runs workspace-dev with one round, in which the developer runs the shell command `edit`. */
    run: async ({ edit = "echo new > new.txt", ...settings } = {}) => {
      const agent = user.agent(`if [ "$RICK_STEP" = developer ]; then ${edit}; else ${PASS}; fi`)
      user.configure({ ...agent, max_iterations: 0, ...settings })
      const result = await user.rick(["run", "Do the task", "--json"], { cwd: repo })
      if (result.code === 2) return result
      const status = result.json()
      const log = (await user.rick(["logs", status.workflow_id, "quality-gate"])).stdout
      return { ...result, ...status, log }
    }
  }
}

export const expectPassed = (run, ...lines) => {
  expect(run.status, run.stderr + run.log).toBe("completed")
  for (const line of lines) expect(run.log).toContain(line)
}
