// A user whose Rick drives the real agent CLIs. They only ever run with a made-up environment, a scratch HOME and dummy
// keys, in a network namespace that has nothing but loopback, where the model server and Rick's server also live.
import { execFile } from "node:child_process"
import { join } from "node:path"
import { onTestFinished } from "vitest"
import { makeRepo, writeFiles } from "../../support/scratch.ts"
import { binary, newUser, PASS, runtime } from "../../support/user.ts"
import { CLIS } from "./clis.ts"
import { COST } from "./modelDialects.ts"
import { startModel } from "./namespace.ts"
import { program, SYSTEM_PATH } from "./programs.ts"

const ROLES = {
  developer: "You are the developer",
  reviewer: "You are the code reviewer",
  qa: "You are QA",
  chat: "You operate Rick"
}
const APIS = { claude: "/messages", codex: "/responses", gemini: ":streamGenerate", opencode: "/chat/completions" }
const usage = { input_tokens: COST.input, cache_read_input_tokens: COST.cached, output_tokens: COST.output }

/**
 * The first of `names` is the user's backend. `replies` holds what the model still has to say in each step, and where
 * that runs out it never answers. An error is given for as long as it is first in line. The backend `standIn` edits
 * or approves without starting a CLI.
 */
export const backendUser = async (names, { files, variables, settings } = {}) => {
  const user = newUser()
  const repo = makeRepo(join(user.root, "repo"), { "README.md": "Hello\n", ...files?.(user.root) })
  const replies = { developer: [], reviewer: [], qa: [], chat: [] }
  const calls = []
  const { inside, url } = await startModel((body, path) => {
    const text = JSON.stringify(body)
    const step = Object.keys(ROLES).find((each) => text.includes(ROLES[each]))
    calls.push({ step, text, model: body.model ?? path, backend: names.find((name) => path.includes(APIS[name])) })
    const queue = replies[step] ?? []
    const reply = queue[0]?.error ? queue[0] : queue.shift()
    return reply && { usage, ...reply }
  })

  const TMPDIR = writeFiles(join(user.root, "tmp"), { ".keep": "" })
  const env = { ...user.env, PATH: `${join(process.execPath, "..")}:${SYSTEM_PATH}`, TMPDIR, LANG: "C.UTF-8" }
  for (const name of names) {
    writeFiles(user.home, CLIS[name].home?.(url, repo) ?? {})
    Object.assign(env, CLIS[name].env(url), { [`RICK_${name.toUpperCase()}_BIN`]: CLIS[name].bin() }, variables)
  }
  user.configure({
    backend: names[0],
    backends: {
      codex: { env: ["MOCK_KEY"] },
      opencode: { env: ["npm_config_offline"] },
      standIn: { command: ["sh", "-c", `if [ $RICK_STEP = developer ]; then echo new > new.txt; else ${PASS}; fi`] }
    },
    checks: { test: "true" },
    ...settings
  })

  const node = (...args) =>
    new Promise((resolve) =>
      execFile(program("nsenter"), [...inside, runtime, ...args], { cwd: repo, env }, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, stdout, stderr, json: () => JSON.parse(stdout) })
      )
    )
  const rick = (...args) => node(binary, ...args)
  onTestFinished(() => rick("stop"))

  const { home, root, server } = user
  return {
    home,
    root,
    server,
    repo,
    rick,
    node,
    replies,
    calls,
    callsOf: (step) => calls.filter((call) => call.step === step)
  }
}
