/** `rick workspaces` and `rick dead-letters`. */
import { Effect } from "effect"
import { Argument, Command } from "effect/cli"
import { headline, shortId } from "../../domain/text.ts"
import { Api } from "../../services/system/Api.ts"
import { table } from "./format.ts"
import { erase, gc } from "./prune.ts"
import { report, runId, toggle } from "./root.ts"

const clean = Command.make(
  "clean",
  {
    path: Argument.withDefault(runId, undefined),
    force: toggle("force", "Keep uncommitted work under refs/rick/, delete ignored files, and remove the workspace")
  },
  Effect.fnUntraced(function* (what) {
    const results = yield* (yield* Api).cleanup(what)
    yield* report(
      results,
      () =>
        table(
          results.map(({ kept, workflow_id }) => [shortId(workflow_id), kept === null ? "Removed." : `Kept. ${kept}`])
        ) || "There are no workspaces."
    )
  })
).pipe(Command.withDescription("Remove the workspaces of finished runs, or of one"))

const workspaces = Command.make(
  "workspaces",
  {},
  Effect.fnUntraced(function* () {
    const runs = yield* (yield* Api).workspaces({})
    yield* report(
      runs,
      () =>
        table(
          runs.map((run) => [shortId(run.workflow_id), run.status, run.workspace ?? "", headline(run.title, 40)])
        ) || "There are no workspaces."
    )
  })
).pipe(Command.withDescription("List and clean up workspaces"), Command.withSubcommands([clean]))

const replay = Command.make(
  "replay",
  { letter: Argument.Int("id").pipe(Argument.withDescription("Its number, as `rick dead-letters` lists it")) },
  Effect.fnUntraced(function* ({ letter }) {
    yield* (yield* Api).replay({ letter })
    yield* report({ delivered: letter }, () => `Dead letter ${letter} was delivered.`)
  })
).pipe(Command.withDescription("Deliver one again"))

const deadLetters = Command.make(
  "dead-letters",
  {},
  Effect.fnUntraced(function* () {
    const { items } = yield* (yield* Api).deadLetters({ limit: 1000 })
    yield* report(
      items,
      () =>
        table(
          items.map(({ at, error, id, subscriber, type, workflow_id }) => [
            String(id),
            at,
            subscriber,
            shortId(workflow_id),
            type,
            error
          ])
        ) || "There are no dead letters."
    )
  })
).pipe(
  Command.withDescription("List and replay what a subscriber, such as notify, could not deliver"),
  Command.withSubcommands([replay])
)

export const upkeep = [workspaces, gc, erase, deadLetters] as const
