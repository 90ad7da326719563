/** What the steps that work with Jira, Confluence and GitHub share. */
import { Effect } from "effect"
import { hash } from "node:crypto"
import { Refused, type StoreFailed } from "../../domain/errors.ts"
import type { Plan } from "../../domain/run/plan.ts"
import type { Subject, SubjectOf } from "../../domain/tracker/subject.ts"
import type { OutsideEffect, StepContext } from "../../services/run/Handlers.ts"

const isA = <Kind extends Subject["kind"]>(kind: Kind, subject?: Subject): subject is SubjectOf<Kind> =>
  subject?.kind === kind

/** A run has the kind of subject that its handlers declare with `about`. */
export const subjectOf = <Kind extends Subject["kind"]>(
  { subject, workflow }: Plan,
  kind: Kind
): Effect.Effect<SubjectOf<Kind>, Refused> =>
  isA(kind, subject)
    ? Effect.succeed(subject)
    : new Refused({ message: `Workflow "${workflow.id}" has a step that needs a ${kind}, and this run has none.` })

/** What Rick leaves on an outside write, to find it again after a crash or a lost answer. */
export const markOf = (write: string): string => `rick-${hash("sha256", write).slice(0, 16)}`

/** `context.once`, with a mark that is unique to this write. `act` leaves it on what it writes, and `find` looks for it. */
export const writeOnce = <A, E, R>(
  context: StepContext,
  key: string,
  effect: (mark: string) => OutsideEffect<A, E, R>
): Effect.Effect<A, E | StoreFailed, R> => context.once(key, effect(markOf(`${context.run.id} ${key}`)))
