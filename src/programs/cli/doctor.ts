/** How `rick doctor` reports. `app` loads the checks when they are asked for. */
import { Effect } from "effect"
import { Command } from "effect/cli"
import type { Diagnosis } from "../../domain/diagnosis.ts"
import { plural } from "../../domain/text.ts"
import { harmless, paint } from "./format.ts"
import { Exit, report, type Root } from "./root.ts"

const MARKS = {
  ok: ["green", "✓"],
  unused: ["dim", "·"],
  warning: ["yellow", "!"],
  failed: ["red", "✗"]
} as const

const describe = (checks: ReadonlyArray<Diagnosis>): string => {
  const width = Math.max(...checks.map(({ name }) => name.length))
  const lines = checks.map(({ detail, fix, name, status }) => {
    const [colour, mark] = MARKS[status]
    const text = harmless(fix === null ? detail : `${detail}\nFix: ${fix}`)
    return `${paint(colour, mark)} ${name.padEnd(width)}  ${text.replaceAll("\n", `\n${" ".repeat(width + 4)}`)}`
  })
  const count = (wanted: Diagnosis["status"], noun: string): string =>
    plural(checks.filter(({ status }) => status === wanted).length, noun)
  return `${lines.join("\n")}\n\n${count("failed", "failure")}, ${count("warning", "warning")}.`
}

export const doctor = <E, R>(
  examine: Effect.Effect<ReadonlyArray<Diagnosis>, E, R>
): Command.Command<"doctor", {}, {}, E | Exit, R | Root> =>
  Command.make(
    "doctor",
    {},
    Effect.fnUntraced(function* () {
      const checks = yield* examine
      const ok = checks.every(({ status }) => status !== "failed")
      yield* report({ ok, checks }, () => describe(checks))
      if (!ok) return yield* new Exit({ code: 1 })
    })
  ).pipe(
    Command.withShortDescription("Check this machine and project, and say how to fix what is wrong"),
    Command.withDescription(
      "Check this machine and project, and say how to fix what is wrong. Changes nothing, and exits 1 on a failure"
    )
  )
