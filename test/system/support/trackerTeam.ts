// A served Rick with a fake Jira, a fake GitHub and a clone of acme/shop. Each run adds a file named for its id.
import { once } from "node:events"
import { dirname } from "node:path"
import { expect } from "vitest"
import { fakeGitHub } from "../../support/fakes/github.ts"
import { fakeJira } from "../../support/fakes/jira.ts"
import { mcpClient, overHttp } from "../../support/mcp.ts"
import { newUser } from "../../support/user.ts"

export const trackerTeam = async (variables = {}) => {
  const [jira, github] = await Promise.all([fakeJira(), fakeGitHub()])
  const repo = github.repo("acme/shop")
  const checkout = repo.clone()
  const user = newUser({
    GIT_CONFIG_NOSYSTEM: "1",
    RICK_REPOS_PATH: dirname(checkout),
    ...jira.variables,
    ...github.variables,
    ...variables
  })
  const agent = user.agent(`case $RICK_STEP in
  developer) while [ -e "${user.root}/hold" ]; do sleep 0.1; done
    grep -q "cannot be done" && [ ! -e "${user.root}/mended" ] && exit 1
    echo done > "$RICK_RUN_ID.txt"; echo "Added a file";;
  *) cat > /dev/null; echo '{"verdict":"pass","summary":"Fine","findings":[]}';;
esac`)
  const configure = (more) => user.configure({ ...agent, sandbox: "host", checks: { test: "true" }, ...more })
  configure({})
  const server = user.start(["serve", "--addr", ":0", "--json"])
  await once(server.child.stdout, "data")
  const { call } = await mcpClient(overHttp(`${JSON.parse(server.output.stdout).url}/mcp`, user.token()))

  const ended = async (workflow_id) => {
    while (true) {
      const { status } = await call("rick_workflow_inspect", { workflow_id, wait_seconds: 40 })
      if (!/running|queued/.test(status.status)) return status
    }
  }
  const completed = async (id) => {
    const run = await ended(id)
    expect(run).toMatchObject({ status: "completed", error: null })
    return run
  }
  const runs = async () => (await call("rick_workflow_inspect", { limit: 100 })).list.toReversed()
  const pullOf = ({ pr_url }) => repo.pulls.find(({ url }) => url === pr_url)
  return { jira, github, repo, checkout, user, server, configure, call, ended, completed, runs, pullOf }
}
