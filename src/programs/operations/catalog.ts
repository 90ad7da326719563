/** The workflows that a project can use. Outside a repository there are only the user's and the built-in ones. */
import { Effect } from "effect"
import { Catalog } from "../../services/run/Catalog.ts"
import type { Operations } from "../../services/system/Api.ts"
import { Git, rootOf } from "../../services/workspace/Git.ts"

export const catalogOperations: Effect.Effect<
  Pick<Operations, "workflows" | "workflow" | "validate">,
  never,
  Catalog | Git
> = Effect.zipWith(Catalog, Git, (catalog, git) => ({
  workflows: ({ project }) => Effect.flatMap(rootOf(git, project), catalog.list),
  workflow: ({ dag, project }) => Effect.flatMap(rootOf(git, project), (root) => catalog.workflow(dag, root)),
  validate: ({ file, project }) => Effect.flatMap(rootOf(git, project), (root) => catalog.validate(file, root))
}))
