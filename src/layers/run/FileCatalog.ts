/** Workflows from YAML files and personas from Markdown files, read when they are asked for. */
import { Effect, Layer, Result } from "effect"
import { mkdirSync, renameSync, writeFileSync } from "node:fs"
import { basename, extname, join } from "node:path"
import type { CatalogEntry } from "../../domain/api/runs.ts"
import { Refused } from "../../domain/errors.ts"
import { LIMITS, pastLimit } from "../../domain/limits.ts"
import { decodeYaml } from "../../domain/settings/yaml.ts"
import { suggest } from "../../domain/text.ts"
import { type Workflow, WorkflowFile } from "../../domain/workflow/definition.ts"
import { JOB_DAG, WORKSPACE_DAG } from "../../domain/workflow/jobs.ts"
import { EXTERNAL, type KnownHandlers, resolveWorkflow } from "../../domain/workflow/resolve.ts"
import { Catalog } from "../../services/run/Catalog.ts"
import { ExternalHandlers } from "../../services/run/ExternalHandlers.ts"
import { Handlers } from "../../services/run/Handlers.ts"
import { Environment } from "../../services/system/Environment.ts"
import { listUserFiles, readNamedFile, readUserFile } from "../system/userFiles.ts"

interface Loaded {
  readonly id: string
  readonly file: string | null
  readonly workflow: Result.Result<Workflow, Refused>
}

/** Reading a file costs far less than parsing it, and one that never spells `id` cannot define it. */
const mayDefine = (file: string, id: string): Effect.Effect<boolean> =>
  Effect.match(readUserFile(file), {
    onSuccess: (text) => `${basename(file)}\n${text}`.toLowerCase().includes(id.toLowerCase()),
    onFailure: () => true
  })

const make = Effect.fnUntraced(function* (given: ReadonlyArray<WorkflowFile>) {
  const handlers = yield* Handlers
  const externals = yield* ExternalHandlers
  const { configDir, home, packageDir } = yield* Environment
  const registered = join(home, "registered-workflows")

  const present = (): KnownHandlers =>
    new Map([...externals.connected().map(({ name }) => [name, EXTERNAL] as const), ...handlers])

  /** Most specific first. */
  const directories = (project: string | undefined, kind: string): ReadonlyArray<string> =>
    [...(project === undefined ? [] : [join(project, ".rick")]), configDir, packageDir].map((root) => join(root, kind))

  const persona = Effect.fnUntraced(function* (name: string, project: string | undefined) {
    const places = directories(project, "personas")
    for (const file of places.map((directory) => join(directory, `${name}.md`))) {
      const text = (yield* readNamedFile(file))?.trim()
      if (text === "")
        return yield* new Refused({ message: `${file} is empty. Describe the persona's job, or delete it.` })
      if (text !== undefined) return text
    }
    const known = (yield* Effect.forEach(places, (directory) => listUserFiles(directory, /\.md$/))).flat()
    const hint = suggest(name, [...new Set(known.map((file) => basename(file, ".md")))])
    return yield* new Refused({
      message: `There is no persona "${name}". ${hint} Or write it: ${places[0]}/${name}.md`
    })
  })

  const parse = Effect.fnUntraced(function* (file: string, text: string, project: string | undefined) {
    const { refuse, value } = yield* Effect.fromResult(decodeYaml(WorkflowFile, file, text))
    const workflow = yield* Effect.fromResult(
      Result.mapError(resolveWorkflow(value, present()), ({ message, step }) => refuse(["steps", step ?? ""], message))
    )
    for (const step of workflow.steps) {
      if (step.persona === undefined) continue
      yield* Effect.mapError(persona(step.persona, project), ({ message }) => refuse(["steps", step.id], message))
    }
    return workflow
  })

  const validate = (file: string, project: string | undefined): Effect.Effect<Workflow, Refused> =>
    Effect.flatMap(readUserFile(file), (text) =>
      text === undefined
        ? new Refused({ message: `There is no file ${file}. Check the path.` })
        : parse(file, text, project)
    )

  /** A broken file still claims its id, so that it is reported rather than passed over for the built-in that it overrides. */
  const load = Effect.fnUntraced(function* (file: string, project: string | undefined): Effect.fn.Return<Loaded> {
    const workflow = yield* Effect.result(validate(file, project))
    if (Result.isSuccess(workflow)) return { id: workflow.success.id, file, workflow }
    const text = yield* Effect.orElseSucceed(readUserFile(file), () => undefined)
    return { id: /^id:\s*["']?([\w-]+)/m.exec(text ?? "")?.[1] ?? basename(file, extname(file)), file, workflow }
  })

  const loadDirectory = Effect.fnUntraced(function* (directory: string, project: string | undefined, id?: string) {
    const files = (yield* listUserFiles(directory, /\.ya?ml$/i)).map((name) => join(directory, name))
    const wanted = id === undefined ? files : yield* Effect.filter(files, (file) => mayDefine(file, id))
    const loaded = yield* Effect.forEach(wanted, (file) => load(file, project))
    return loaded.map((each): Loaded => {
      const twin = loaded.find((other) => other !== each && other.id === each.id)
      const message = `${each.file} and ${twin?.file} both define "${each.id}". Change one \`id\`.`
      return twin ? { ...each, workflow: Result.fail(new Refused({ message })) } : each
    })
  })

  const inMemory = given.map((file): Loaded => ({
    id: file.id,
    file: null,
    workflow: Result.mapError(
      resolveWorkflow(file, handlers),
      ({ message }) => new Refused({ message: `Workflow "${file.id}": ${message}` })
    )
  }))

  const workflowDirectories = (project: string | undefined): ReadonlyArray<string> => [
    ...directories(project, "workflows"),
    registered
  ]

  const loadOne = Effect.fnUntraced(function* (id: string, project: string | undefined) {
    let found = inMemory.find((each) => each.id === id)
    for (const directory of workflowDirectories(project))
      found ??= (yield* loadDirectory(directory, project, id)).find((each) => each.id === id)
    return found
  })

  const loadAll = Effect.fnUntraced(function* (project: string | undefined) {
    const onDisk = yield* Effect.forEach(workflowDirectories(project), (directory) => loadDirectory(directory, project))
    return [...inMemory, ...onDisk.flat()].filter(
      (each, index, all) => all.findIndex(({ id }) => id === each.id) === index
    )
  })

  const toEntry = ({ file, id, workflow }: Loaded): CatalogEntry =>
    Result.match(workflow, {
      onSuccess: ({ description }) => ({ id, file, description, error: null }),
      onFailure: ({ message }) => ({ id, file, description: "", error: message })
    })

  const register = Effect.fnUntraced(function* (definition: WorkflowFile) {
    const { id } = definition
    const file = join(registered, `${id}.yaml`)
    const earlier = yield* loadOne(id, undefined)
    if ((earlier && earlier.file !== file) || id === JOB_DAG || id === WORKSPACE_DAG)
      return yield* new Refused({ message: `"${id}" is a built-in workflow, or one in a file. Choose another id.` })
    const text = `${JSON.stringify(definition, null, 2)}\n`
    if (Buffer.byteLength(text) > LIMITS.userFile.most)
      return yield* new Refused({ message: pastLimit("The definition", LIMITS.userFile) })
    const workflow = yield* parse(id, text, undefined)
    yield* Effect.try({
      try: () => {
        mkdirSync(registered, { recursive: true })
        writeFileSync(`${file}.new`, text, { flush: true })
        renameSync(`${file}.new`, file)
      },
      catch: (cause) => new Refused({ message: `Cannot write ${file} (${cause}). Mend that, and register it again.` })
    })
    return workflow
  })

  return Catalog.of({
    register,
    list: (project) =>
      Effect.map(loadAll(project), (all) => all.map(toEntry).toSorted((a, b) => a.id.localeCompare(b.id))),
    workflow: Effect.fnUntraced(function* (id, project) {
      const found = yield* loadOne(id, project)
      if (found) return yield* Effect.fromResult(found.workflow)
      const all = yield* loadAll(project)
      const broken = all.flatMap((each) => toEntry(each).error ?? [])
      const hint = suggest(
        id,
        all.map((each) => each.id)
      )
      return yield* new Refused({ message: [`There is no workflow "${id}". ${hint}`, ...broken].join("\n") })
    }),
    validate,
    persona
  })
})

/** `workflows` are defined in code, and outrank every file. */
export const layer = (
  workflows: ReadonlyArray<WorkflowFile> = []
): Layer.Layer<Catalog, never, Handlers | ExternalHandlers | Environment> => Layer.effect(Catalog, make(workflows))
