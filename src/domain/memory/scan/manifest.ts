/** What a package's manifest says, in one shape for every ecosystem. */
import { Effect, Option, Predicate, Result, Schema } from "effect"
import * as Toml from "effect/encoding/Toml"

export interface Manifest {
  readonly name?: string | undefined
  readonly description?: string | undefined
  readonly dependencies: ReadonlyArray<string>
  /** Needed only for development. */
  readonly tools: ReadonlyArray<string>
  /** Paths, or Python's `module:function`. */
  readonly entries: ReadonlyArray<string>
  readonly scripts: ReadonlyArray<string>
  /** The toolchain version that it asks for. */
  readonly runtime?: string | undefined
}

/** A field of another shape, such as Cargo's `description.workspace = true`, does not spoil the rest. */
const lenient = <S extends Schema.Top>(
  schema: S
): Schema.middlewareDecoding<Schema.optional<S>, S["DecodingServices"]> =>
  Schema.optional(schema).pipe(Schema.catchDecoding(() => Effect.succeedNone))

const Text = lenient(Schema.String)
const Table = lenient(Schema.Record(Schema.String, Schema.Unknown))
const about = { name: Text, description: Text }

const PackageJson = Schema.Struct({
  ...about,
  main: Text,
  bin: lenient(Schema.Union([Schema.String, Schema.Record(Schema.String, Schema.String)])),
  engines: lenient(Schema.Struct({ node: Text })),
  scripts: Table,
  dependencies: Table,
  peerDependencies: Table,
  devDependencies: Table,
  require: Table
})

const TomlManifest = Schema.Struct({
  project: lenient(
    Schema.Struct({
      ...about,
      dependencies: lenient(Schema.Array(Schema.String)),
      scripts: Table,
      "requires-python": Text
    })
  ),
  tool: Table,
  package: lenient(Schema.Struct({ ...about, "rust-version": Text })),
  dependencies: Table,
  workspace: lenient(Schema.Struct({ dependencies: Table }))
})
const Poetry = Schema.Struct({ ...about, dependencies: Table, scripts: Table })

const NOTHING: Manifest = { dependencies: [], tools: [], entries: [], scripts: [] }

/** The names in a list of Python requirements. */
const requirements = (lines: ReadonlyArray<string>): ReadonlyArray<string> =>
  lines.flatMap((line) => /^[a-z][\w.-]*(?![\w.-]*[:+])/i.exec(line)?.[0].toLowerCase() ?? [])

const fromJson = (json: typeof PackageJson.Type): Manifest => ({
  name: json.name,
  description: json.description,
  dependencies: Object.keys({ ...json.dependencies, ...json.peerDependencies, ...json.require }),
  tools: Object.keys(json.devDependencies ?? {}),
  entries: [...(Predicate.isString(json.bin) ? [json.bin] : Object.values(json.bin ?? {})), json.main]
    .filter(Predicate.isString)
    .map((path) => path.replace(/^\.\//, "")),
  scripts: Object.keys(json.scripts ?? {}),
  runtime: json.engines?.node && `Node ${json.engines.node}`
})

const fromToml = ({ dependencies, package: crate, project, tool, workspace }: typeof TomlManifest.Type): Manifest => {
  const poetry = Option.getOrUndefined(Schema.decodeUnknownOption(Poetry)(tool?.poetry))
  const [python, rust] = [project?.["requires-python"], crate?.["rust-version"]]
  return {
    name: (project ?? poetry ?? crate)?.name,
    description: (project ?? poetry ?? crate)?.description,
    dependencies: [
      ...requirements(project?.dependencies ?? []),
      ...Object.keys({ ...poetry?.dependencies, ...workspace?.dependencies, ...dependencies })
    ].filter((name) => name !== "python"),
    tools: Object.keys(tool ?? {}),
    entries: Object.values({ ...project?.scripts, ...poetry?.scripts }).filter(Predicate.isString),
    scripts: [],
    runtime: python ? `Python ${python}` : rust && `Rust ${rust}`
  }
}

const fromGoMod = (text: string): Manifest => ({
  ...NOTHING,
  name: /^module (\S+)/m.exec(text)?.[1],
  dependencies: [...text.matchAll(/^(?:require |\t)(\S+) v\S+\r?$/gm)].flatMap(([, path = ""]) =>
    path
      .replace(/[/.]v\d+$/, "")
      .split("/")
      .slice(-1)
  ),
  runtime: /^go [\d.]+/m.exec(text)?.[0].replace("go", "Go")
})

/** Nothing for another kind of file, or for a manifest that is malformed. */
export const readManifest = (path: string, text: string): Option.Option<Manifest> => {
  if (/(^|\/)(package|composer)\.json$/.test(path))
    return Option.map(Schema.decodeUnknownOption(Schema.fromJsonString(PackageJson))(text), fromJson)
  if (path === "pyproject.toml" || path === "Cargo.toml")
    return Result.getSuccess(Toml.parse(text)).pipe(
      Option.flatMap(Schema.decodeUnknownOption(TomlManifest)),
      Option.map(fromToml)
    )
  if (path === "go.mod") return Option.some(fromGoMod(text))
  if (path === "requirements.txt") return Option.some({ ...NOTHING, dependencies: requirements(text.split("\n")) })
  return Option.none()
}
