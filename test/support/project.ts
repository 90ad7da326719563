// A small repository, and an engine with a scripted agent to work on it.
import { join } from "node:path"
import { pass, startEngine } from "./engine.ts"
import { git, makeRepo, scratch, writeFiles } from "./scratch.ts"

export const edit = ({ round }) => ({ files: { "a.txt": `round ${round}\n` } })

/** By default the developer edits `a.txt`, judges pass, and the one check passes. */
export const setUp = async ({ files = {}, config = {}, variables, ...turns } = {}) => {
  const repo = makeRepo(join(scratch(), "my répo"), { "a.txt": "start\n", ".gitignore": "ignored*\n", ...files })
  const configure = (more) =>
    writeFiles(repo, { ".rick/config.yaml": JSON.stringify({ checks: { test: "true" }, ...more }) })
  configure(config)
  const script = (request) => (turns[request.step] ?? (request.access === "edit" ? edit : () => pass))(request)
  const engine = await startEngine({ script, variables })
  const changed = ({ commit }) => git(repo, "diff", "--name-only", `${commit}^`, commit).split("\n")
  return {
    ...engine,
    repo,
    configure,
    changed,
    run: (request) => engine.run({ repo, ...request }),
    start: () => engine.start({ repo })
  }
}
