import { Context, type Effect } from "effect"
import type { CatalogEntry } from "../../domain/api/runs.ts"
import type { Refused } from "../../domain/errors.ts"
import type { Workflow, WorkflowFile } from "../../domain/workflow/definition.ts"

/** Workflows and personas. A project's override the user's, and the user's override the built-in ones. */
export class Catalog extends Context.Service<
  Catalog,
  {
    /** Includes the files that do not load, each with its error. */
    list(project: string | undefined): Effect.Effect<ReadonlyArray<CatalogEntry>, Refused>
    workflow(id: string, project: string | undefined): Effect.Effect<Workflow, Refused>
    validate(file: string, project: string | undefined): Effect.Effect<Workflow, Refused>
    /** Stores a workflow for every project. It replaces one that was registered before, and never a file. */
    register(file: WorkflowFile): Effect.Effect<Workflow, Refused>
    persona(name: string, project: string | undefined): Effect.Effect<string, Refused>
  }
>()("rick/Catalog") {}
