/** The briefing for whoever is about to work in this checkout. */
import { Effect } from "effect"
import { unusedKeys } from "../../domain/memory/provider.ts"
import { Briefer } from "../../services/memory/Briefer.ts"
import { Project } from "../../services/memory/Project.ts"
import { Settings } from "../../services/system/Settings.ts"
import { Git } from "../../services/workspace/Git.ts"
import { catchUp } from "./normalize.ts"

const TOOLS =
  "Before you work something out, try simple_rick_search or simple_rick_ask. Record each lasting choice with simple_rick_decision."

const WEB_UI = "To see this memory and the project's runs in a browser, the user can run `rick ui`."

export const brief = Effect.fnUntraced(function* (focus: string | undefined) {
  const { checkout, provider: choice } = yield* Project
  // The briefing is worth more than this hint, so a slow or missing repository goes without it.
  const changed = (yield* Git)(checkout, ["status", "--porcelain", "-z", "--no-renames"]).pipe(
    Effect.timeout("700 millis"),
    Effect.match({
      onSuccess: (output) => output.split("\0").flatMap((entry) => entry.slice(3) || []),
      onFailure: () => []
    })
  )
  const [files] = yield* Effect.all([changed, catchUp], { concurrency: 2 })
  const variables = yield* Effect.orElseSucceed((yield* Settings).variables, () => ({}))
  const offers = (choice.name === "local" ? unusedKeys(choice, variables) : [])
    .slice(0, 1)
    .map(
      ({ key, provider }) =>
        `${key} is set, and memory does not use it. For summaries by that provider, the user can run \`rick init --provider ${provider}\`.`
    )
  return yield* (yield* Briefer).brief({ focus, files, advice: [TOOLS, ...offers, WEB_UI] })
})
