/** Pins what a job is given: its directory, and the files to read as part of its prompt. */
import { Effect } from "effect"
import { existsSync, realpathSync, statSync } from "node:fs"
import { resolve } from "node:path"
import { isSecretFile } from "../../domain/capture/secretFiles.ts"
import { Refused } from "../../domain/errors.ts"
import { clip, fenced } from "../../domain/text.ts"
import type { Job } from "../../domain/workflow/jobs.ts"
import { readUserFile } from "../system/userFiles.ts"

const FILES_BUDGET = 400_000

export const describeJob = Effect.fnUntraced(function* (
  asked: Job,
  prompt: string,
  cwd: string
): Effect.fn.Return<{ readonly job: Job; readonly text: string }, Refused> {
  const directory = resolve(cwd, asked.work_dir ?? "")
  if (!existsSync(directory) || !statSync(directory).isDirectory())
    return yield* new Refused({ message: `There is no directory ${directory}. Correct work_dir.` })
  const { access, context_files = [], model } = asked
  const parts = [prompt]
  for (const name of context_files) {
    const path = resolve(directory, name)
    if (isSecretFile(name) || (existsSync(path) && isSecretFile(realpathSync(path))))
      return yield* new Refused({ message: `${name} looks like a file of secrets, so it is not sent. Leave it out.` })
    const text = yield* readUserFile(path)
    if (text === undefined) return yield* new Refused({ message: `There is no file ${path}. Correct context_files.` })
    parts.push(`The file ${name}:\n${fenced(clip(text, Math.floor(FILES_BUDGET / context_files.length)))}`)
  }
  return { job: { access, model, work_dir: directory }, text: parts.join("\n\n") }
})
