// Types the README's commands into a shell, in order, as a new user with a scripted agent, a fake Jira and a fake GitHub.
import { execFile } from "node:child_process"
import { existsSync, mkdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { promisify } from "node:util"
import { expect } from "vitest"
import { fakeGitHub } from "../../support/fakes/github.ts"
import { fakeJira } from "../../support/fakes/jira.ts"
import { shellLines } from "../../support/manual.ts"
import { git, packageDir, writeFiles } from "../../support/scratch.ts"
import { newUser } from "../../support/user.ts"

const read = (...path) => readFileSync(join(...path), "utf8")

const AGENT = `cat > /dev/null
case $RICK_STEP in
  developer) echo done > "$RICK_RUN_ID.txt"; echo "Added a file";;
  *) echo '{"verdict":"pass","summary":"Fine","findings":[]}';;
esac`

/** These tests are run after such a command, and cannot run it again. */
const isRunByCi = (command) =>
  expect(
    read(packageDir, ".ci/run")
      .replace(/^[A-Z_]+=\$\(.*?\) /gm, "")
      .split("\n")
  ).toContain(command)

/** `installed` is the package as npm has built it, and stands for the checkout after `npm ci`. */
export const followReadme = async (installed) => {
  const [jira, github] = await Promise.all([fakeJira(), fakeGitHub()])
  const repo = github.repo("acme/shop", {
    files: { "README.md": "# Shop\n\nShop sells tea by post, in three countries.\n" }
  })
  const project = repo.clone()
  jira.add({ key: "SHOP-12", summary: "Show the total" })
  for (let number = 1; number < 7; number++) repo.issue({ title: `Issue ${number}` })
  repo.commit("cart", { "cart.js": "export const total = 1\n" })
  const seventh = repo.pull({ head: "cart", title: "Add a cart" })

  const { agent, configure, env, home, root } = newUser({
    GIT_CONFIG_NOSYSTEM: "1",
    ...jira.variables,
    ...github.variables
  })
  configure({ ...agent(AGENT), checks: { test: "test -f README.md" } })
  mkdirSync(join(home, ".cursor"))
  writeFiles(root, { "browser.sh": `#!/bin/sh\ncp "$1" "${root}/opened.html"\n` })
  const variables = {
    ...env,
    PATH: `${join(root, "npm/bin")}:${env.PATH}`,
    TMPDIR: root,
    BROWSER: join(root, "browser.sh"),
    npm_config_prefix: join(root, "npm"),
    npm_config_offline: "true",
    // It is built already.
    npm_config_ignore_scripts: "true"
  }
  const typed = (cwd, command) =>
    promisify(execFile)("sh", ["-c", `exec 2>&1 < /dev/null; ${command}`], { cwd, env: variables }).then(
      ({ stdout }) => stdout,
      (error) => Promise.reject(new Error(`\`${command}\` exited with ${error.code}:\n${error.stdout}`))
    )
  const inCheckout = (check) => async (command) => check(await typed(installed, command))
  const inProject = (check) => async (command) => check(await typed(project, command))

  const checks = {
    "npm ci": isRunByCi,
    "npm test": isRunByCi,
    "npm run demo": inCheckout((said) => expect(said).toMatch(/✓ committer/)),
    "npm link": inCheckout(() => expect(existsSync(join(root, "npm/bin/rick"))).toBe(true)),
    "rick doctor": inProject((said) => expect(said).toMatch(/sandbox/i)),
    "rick init": inProject(() => expect(read(project, ".cursor/mcp.json")).toContain(installed)),
    'rick run "Make parseDate accept two-digit years"': inProject(() => {
      const branch = git(project, "for-each-ref", "--format=%(refname)", "refs/heads/rick/")
      expect(git(project, "show", "--stat", branch)).toMatch(/Rick-Passed: [^]*\.txt/)
    }),
    "rick run SHOP-12": inProject(() =>
      expect(repo.pulls.at(-1)).toMatchObject({ draft: true, title: expect.stringContaining("SHOP-12") })
    ),
    "rick run --dag pr-review --pr 7": inProject(() => expect(seventh.reviews).toHaveLength(1)),
    "rick memory briefing": inProject((said) => expect(said).toMatch(/sells tea[^]*two-digit years/)),
    "rick ui": inProject(async () => {
      await expect.poll(() => read(root, "opened.html"), { timeout: 10_000 }).toContain("#code=")
      const [, url] = /url=([^"]+)/.exec(read(root, "opened.html"))
      expect(await (await fetch(url)).text()).toContain("<title>Rick")
    })
  }

  const commands = shellLines(read(installed, "README.md")).flatMap((line) => line.split(" && "))
  expect(new Set(commands), "Each of the README's commands needs a check").toEqual(new Set(Object.keys(checks)))
  for (const command of commands) await checks[command](command)
}
