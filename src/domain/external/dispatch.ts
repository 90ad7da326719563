/** What an external handler is sent, and what its answer means for its own step. */
import { Option, Result, Schema } from "effect"
import { redactedJson } from "../capture/redact.ts"
import { LIMITS } from "../limits.ts"
import { type Hint, readHint } from "../review/hint.ts"
import { readVerdict } from "../review/readVerdict.ts"
import type { Verdict } from "../review/verdict.ts"
import { RunEvent } from "../run/events.ts"
import { RESTARTED } from "../run/facts.ts"
import type { Run, StepState } from "../run/run.ts"
import { OptionalText } from "../schemas.ts"
import { headline } from "../text.ts"
import { EventType, type Said } from "./registration.ts"

export interface Dispatch {
  readonly id: string
  readonly hintOnly: boolean
  /** In milliseconds since the epoch, or 0 if no result is awaited. */
  readonly deadline: number
  /** What brought it about. */
  readonly event: RunEvent
  /** The step's circumstances, which go into the payload beside the event's own fields. */
  readonly context: Readonly<Record<string, unknown>>
}

export interface Answer {
  readonly events: ReadonlyArray<{ readonly type: string; readonly run: string; readonly payload: string }>
  readonly error: string
  readonly incomplete: boolean
}

/** The start of the step's present work: an attempt that follows a restart is the same work. */
export const firstStart = (events: ReadonlyArray<RunEvent>, step: StepState): RunEvent | undefined => {
  const isOwn = ({ payload }: RunEvent): boolean =>
    "attempt" in payload && payload.persona === step.id && payload.round === step.round
  const ended = events.findLastIndex(
    (event) =>
      isOwn(event) &&
      "started_at" in event.payload &&
      !(event.type === "persona.interrupted" && event.payload.reason === RESTARTED)
  )
  return events.slice(ended + 1).find((event) => event.type === "persona.started" && isOwn(event))
}

export const decodeObject = Schema.decodeOption(Schema.fromJsonString(Schema.Record(Schema.String, Schema.Unknown)))

export const Enriching = Schema.Struct({
  source: Schema.optional(Schema.String.check(Schema.isMaxLength(200))),
  kind: Schema.optional(Schema.String.check(Schema.isMaxLength(200))),
  summary: Schema.NonEmptyString.check(Schema.isMaxLength(LIMITS.handlerEvent.most))
})

const decodeEnriching = Schema.decodeUnknownOption(Enriching)
const decodeCompletion = Schema.decodeUnknownOption(Schema.Struct({ output: OptionalText, summary: OptionalText }))
const isEventType = Schema.is(EventType)

const familyOf = (type: string): string => type.toLowerCase().split(".")[0] ?? ""
const ENGINE_FAMILIES = new Set(RunEvent.members.map(({ fields }) => familyOf(fields.type.literal)))

/** What a handler's results for one dispatch add up to. */
export interface Report {
  readonly output?: string | undefined
  readonly summary?: string | undefined
  readonly verdict?: Verdict | undefined
  readonly hint?: Hint | undefined
  readonly said: ReadonlyArray<Said>
}

/** Adds one event to the report, or says why the handler may not send it. */
export const withEvent = (
  report: Report,
  { payload: text, run: about, type }: Answer["events"][number],
  run: Run,
  step: StepState
): Result.Result<Report, string> => {
  const refuse = (why: string): Result.Result<never, string> =>
    Result.fail(`The handler sent a "${headline(type)}" event that ${why}`)
  const payload = Option.getOrUndefined(decodeObject(text || "{}"))
  if (payload === undefined) return refuse("has no JSON object as its payload. Send one.")
  const { persona = step.id, tree = run.tree } = payload
  if ((about !== "" && about !== run.id) || (persona !== step.id && persona !== step.external))
    return refuse("is about another run or step. A handler speaks only for its own.")
  if (type !== "persona.completed" && text.length > LIMITS.handlerEvent.most)
    return refuse(`is longer than ${LIMITS.handlerEvent.most} characters. ${LIMITS.handlerEvent.advice}`)

  const say = (said: Said): Result.Result<Report, string> => {
    // Work that is delivered again says the same things again.
    if (report.said.some((each) => JSON.stringify(each) === JSON.stringify(said))) return Result.succeed(report)
    return report.said.length < LIMITS.handlerEvents.most
      ? Result.succeed({ ...report, said: [...report.said, said] })
      : refuse(`is over the limit of ${LIMITS.handlerEvents.most} for a dispatch. ${LIMITS.handlerEvents.advice}`)
  }

  switch (type) {
    case "persona.completed":
      return Option.match(decodeCompletion(payload), {
        onSome: (completion) => Result.succeed({ ...report, ...completion }),
        onNone: () => refuse("cannot be read. Give `output` and `summary` as strings.")
      })
    case "hint.emitted":
      return Result.succeed({ ...report, hint: readHint(text) })
    case "verdict.rendered": {
      if ((tree ?? undefined) !== run.tree) return refuse("names another tree. Judge the one in the dispatch.")
      const { issues, outcome, summary, findings = issues, verdict: word = outcome } = payload
      const verdict = readVerdict(JSON.stringify({ verdict: word, summary, findings }))
      if (verdict === undefined)
        return refuse("cannot be read. Give `verdict` as pass or fail, and each finding a `description`.")
      // An agent's minor findings cannot fail the work, but a program that says fail means it.
      const saysFail = String(word).trim().toLowerCase() === "fail"
      return Result.succeed({ ...report, verdict: saysFail ? { ...verdict, verdict: "fail" } : verdict })
    }
    case "context.enrichment":
      return Option.match(decodeEnriching(payload), {
        onSome: ({ kind = "", source = step.external ?? step.id, summary }) =>
          say({ type, payload: { persona: step.id, source, kind, summary } }),
        onNone: () => refuse("cannot be read. Give it a `summary`.")
      })
    default:
      return isEventType(type) && !ENGINE_FAMILIES.has(familyOf(type))
        ? say({ type: "handler.emitted", payload: { persona: step.id, type, content: redactedJson(payload) } })
        : refuse("only Rick may record. Use a type of your own, such as scan.finished.")
  }
}
