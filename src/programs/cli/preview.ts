/** What `rick run --dry-run` prints. */
import type { Preview } from "../../domain/api/preview.ts"
import { shortId } from "../../domain/text.ts"
import { harmless, table } from "./format.ts"
import { draw } from "./workflows.ts"

const PLACES = {
  auto: "in the operating system's sandbox",
  container: "in a container",
  vm: "in a virtual machine",
  host: "unconfined"
}

const destination = ({ publish }: Preview): string => {
  if (publish === null) return "nothing is pushed"
  const push = `pushes ${publish.branch ?? "a new branch"} to ${publish.remote}`
  return publish.pull
    ? `${push}, and opens a pull request against ${publish.base.branch} of ${publish.pull.repo}`
    : push
}

const facts = (preview: Preview): string => {
  const { base, checks, fallback, repo, sandbox, setup, subject } = preview
  const commands = Object.entries(checks).map(([name, command]) => [`Check ${name}`, command])
  return table([
    ...(subject === null ? [] : [["About", subject]]),
    ...(repo === null || base === null ? [] : [["Repository", `${repo} at ${shortId(base)}`]]),
    ["Setup", setup ?? "none"],
    ...(commands.length === 0 ? [["Checks", "none"]] : commands),
    ...(commands.length === 0 ? [] : [["Checks run", `${PLACES[sandbox]} (sandbox: ${sandbox})`]]),
    ...(fallback.length === 0 ? [] : [["Fallback", fallback.join(", ")]]),
    ["Publishing", destination(preview)]
  ])
}

/** The prompts are long, so they come first, and the summary stays on the screen. */
export const describePreview = (preview: Preview): string => {
  const { agents, notes, workflow } = preview
  const backends = agents.map(({ backend, model, step }) => [step, backend ?? "", model ?? "its default"])
  return harmless(
    [
      ...agents.map(({ prompt, step }) => `===== The prompt for ${step} =====\n\n${prompt}`),
      "===== The run =====",
      draw(workflow),
      ...(agents.length === 0 ? [] : [table([["STEP", "BACKEND", "MODEL"], ...backends])]),
      facts(preview),
      [...notes, "This was a dry run: nothing was started."].join("\n")
    ].join("\n\n")
  )
}
