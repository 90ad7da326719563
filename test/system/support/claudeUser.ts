// A user who has the real Claude Code. It only ever runs with a made-up environment, a scratch HOME and a dummy key,
// in a network namespace that has nothing but loopback, where the model server and Rick's server also live.
import { execFile } from "node:child_process"
import { mkdirSync } from "node:fs"
import { join } from "node:path"
import { onTestFinished } from "vitest"
import { binary, newUser } from "../../support/user.ts"
import { startModel } from "./namespace.ts"
import { program, tool } from "./programs.ts"

/** What every reply of the model costs. */
export const USAGE = {
  input_tokens: 100,
  cache_creation_input_tokens: 20,
  cache_read_input_tokens: 800,
  output_tokens: 50
}

const ROLES = { developer: "You are the developer", reviewer: "You are the code reviewer", qa: "You are QA" }

const PROMPT = /# Your role|# Another round|Your last answer/

const textOf = (content) =>
  typeof content === "string" ? content : content.map((block) => block.text ?? "").join("\n")

/** A request to the model: Rick's latest prompt, what came before it, and what the tools have returned since. */
const callOf = ({ messages, tools = [] }) => {
  const at = messages.findLastIndex(({ content, role }) => role === "user" && PROMPT.test(textOf(content)))
  const prompt = textOf(messages[at].content)
  return {
    step: Object.keys(ROLES).find((step) => JSON.stringify(messages).includes(ROLES[step])),
    prompt,
    earlier: JSON.stringify(messages.slice(0, at)),
    tools: tools.map(({ name }) => name),
    results: messages
      .slice(at + 1)
      .flatMap(({ content }) => content)
      .filter(({ type }) => type === "tool_result")
      .map(({ content, is_error }) => ({ text: textOf(content), failed: is_error === true }))
  }
}

/** `script` gives all the model's replies to a prompt, in order. Where they run out, the model never answers. */
export const claudeUser = async (script, variables = {}) => {
  const user = newUser()
  const calls = []
  const model = await startModel((body) => {
    const call = callOf(body)
    calls.push(call)
    const reply = script(call)[call.results.length]
    return reply && { usage: USAGE, ...reply }
  })
  const env = {
    ...user.env,
    TMPDIR: join(user.root, "tmp"),
    RICK_CLAUDE_BIN: tool(`claude/node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`),
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: "dummy",
    DISABLE_AUTOUPDATER: "1",
    DISABLE_TELEMETRY: "1",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    ...variables
  }
  mkdirSync(env.TMPDIR)

  const inside = [...model.inside, process.execPath, binary]
  const rick = (...args) =>
    new Promise((resolve) =>
      execFile(program("nsenter"), [...inside, ...args], { cwd: user.root, env }, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, stdout, stderr, json: () => JSON.parse(stdout) })
      )
    )
  onTestFinished(() => rick("stop"))

  const { configure, home, root, server } = user
  return { configure, home, root, server, rick, calls, callsOf: (step) => calls.filter((call) => call.step === step) }
}

export const say = (text) => ({ text })
export const bash = (command) => ({ tool: "Bash", input: { command } })
export const read = (file_path) => ({ tool: "Read", input: { file_path } })
export const write = (file_path, content) => ({ tool: "Write", input: { file_path, content } })
export const approve = say('{"verdict": "pass", "summary": "Fine"}')
