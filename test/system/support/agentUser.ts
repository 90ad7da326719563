// A user who talks to one of the four real agent CLIs. Each only ever runs with a made-up environment, a scratch HOME
// and a dummy key, in a network namespace that has nothing but loopback and the scripted model.
import { execFile } from "node:child_process"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { findTranscripts } from "../../../src/programs/memory/transcripts/findTranscripts.ts"
import { runAs } from "../../support/runAs.ts"
import { makeRepo, writeFiles } from "../../support/scratch.ts"
import { binary, newUser } from "../../support/user.ts"
import { CLIS } from "./clis.ts"
import { startModel } from "./namespace.ts"
import { program, SYSTEM_PATH } from "./programs.ts"

export const agentUser = async (name, files) => {
  const cli = CLIS[name]
  const user = newUser()
  const repo = makeRepo(join(user.root, "repo"), files)
  let replies = []
  let requests = []
  const { inside, url } = await startModel((body) => {
    requests.push(JSON.stringify(body))
    return { usage: { input_tokens: 1, output_tokens: 1 }, ...(replies.shift() ?? { text: "Nothing more to say." }) }
  })
  writeFiles(user.home, cli.home?.(url, repo) ?? {})
  const TMPDIR = writeFiles(join(user.root, "tmp"), { ".keep": "" })
  const PATH = `${join(process.execPath, "..")}:${SYSTEM_PATH}`
  const env = { ...user.env, PATH, TMPDIR, PWD: repo, LANG: "C.UTF-8", ...cli.env(url) }

  /** Gives the program's stdout, and fails if the program does. */
  const execute = (command, input = "") =>
    new Promise((resolve, reject) =>
      execFile(program("nsenter"), [...inside, ...command], { cwd: repo, env, timeout: 120_000 }, (error, stdout) =>
        error ? reject(error) : resolve(stdout)
      ).stdin.end(input)
    )
  const agent = (args, input) => execute([cli.bin(), ...args], input)

  return {
    repo,
    rickHome: env.RICK_HOME,
    run: cli.run,
    edit: cli.edit,
    call: (tool, input = {}) => cli.mcp("rick", tool, input),
    /** What the agent itself has kept of its only conversation so far. */
    transcript: async ({ stdout }) => {
      if (name === "opencode") return agent(["export", /ses_\w+/.exec(stdout)[0]])
      const [path] = await runAs(user.home, findTranscripts(repo))
      return readFileSync(path, "utf8")
    },
    rick: (...args) => execute([process.execPath, binary, ...args]),
    /** A new conversation, in which the model gives `script` in order. Returns the requests that reached the model. */
    converse: async (prompt, script) => {
      replies = [...script]
      requests = []
      return { stdout: await agent(cli.args.split(" "), prompt), requests }
    }
  }
}
