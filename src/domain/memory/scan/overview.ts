/** What a newcomer asks first: what this is, what it is made of, how to run it and where things are. */
import { Array, Option } from "effect"
import { detect } from "../../workspace/detect.ts"
import { layout } from "./layout.ts"
import { type Manifest, readManifest } from "./manifest.ts"
import { blocks, lead, listed, sections } from "./prose.ts"
import * as Paths from "./tree.ts"
import type { Tree } from "./tree.ts"

/** One line of the overview. An empty `text` means that there is nothing to say. */
export interface Fact {
  readonly text: string
  readonly ref?: string | undefined
}

const FRAMEWORKS =
  /^(react|react-native|next|vue|nuxt|svelte|@sveltejs\/kit|@angular\/core|solid-js|astro|electron|express|fastify|hono|koa|@nestjs\/core|effect|prisma|drizzle-orm|tailwindcss|django|flask|fastapi|sqlalchemy|pydantic|celery|numpy|pandas|torch|tensorflow|click|tokio|axum|actix-web|clap|sqlx|gin|echo|cobra|grpc|gorm|laravel\/framework)$/
const TOOLS =
  /^(vite|webpack|rollup|rolldown|esbuild|turbo|nx|vitest|jest|mocha|ava|tap|tape|@playwright\/test|cypress|eslint|oxlint|xo|standard|@biomejs\/biome|prettier|oxfmt|pytest|ruff|black|mypy|pyright|tox)$/

const CI = /^(\.github\/workflows\/.*|\.circleci\/config|\.gitlab-ci|\.travis)\.ya?ml$|^Jenkinsfile$/

/** Pointers to the build systems that `detect` does not know. */
const BUILD_FILES =
  /^(gradlew|build\.gradle(\.kts)?|pom\.xml|CMakeLists\.txt|meson\.build|configure(\.ac)?|(GNUm|M|m)akefile|[Jj]ustfile|Taskfile\.yml|Rakefile|mix\.exs|build\.(sbt|zig)|Package\.swift|[^/]+\.sln)$/

const sentence = (label: string, items: ReadonlyArray<string>, limit: number): string =>
  items.length === 0 ? "" : `${label}: ${listed([...new Set(items)], limit)}.`

const joined = (...parts: ReadonlyArray<string>): string => parts.filter((part) => part !== "").join(" ")

/** Rows of links, notices and captions come before the description in many a README. */
const describes = (text: string): boolean =>
  text.length >= 25 &&
  !/ [|•·] .* [|•·] |^(if you|note|warning|important|see|please|sponsor|copyright|http)|^\W*(npm|pip|go|cargo) (i|get|add)/i.test(
    text
  )

const purpose = ({ texts }: Tree, root: Manifest | undefined): Fact => {
  const [ref, readme] = [...texts].find(([path]) => Paths.isReadme(path)) ?? []
  const parts = sections(readme ?? "")
  const opening = parts
    .filter(({ heading }, index) => index < 2 || /^(about|overview|introduction|description|what)/i.test(heading))
    .filter(({ heading }) => !/^(install|usage|licen[cs]e|sponsors|(table of )?contents)/i.test(heading))
    .flatMap(({ body }) => blocks(body))
    .filter(({ isItem, text }) => !isItem && describes(text))
    .map(({ text }) => text.replace(/(?<=[.!?]) [^.!?]*:$/, "").replace(/(?<![.!?。]):?$/, "."))
  const [first = root?.description, second] = opening
  if (!first) return { text: "" }
  const about = lead(first.length < 120 && second ? `${first} ${second}` : first, 380)
  const name = root?.name ?? parts[1]?.heading ?? ""
  const isNamed = name.split(" ").length > 3 || about.toLowerCase().includes(name.toLowerCase())
  return {
    text: isNamed ? about : `${name}: ${about}`,
    ref: opening.length > 0 ? ref : texts.keys().find(Paths.isPackageManifest)
  }
}

const stack = ({ files, texts }: Tree, manifests: ReadonlyArray<Manifest>): Fact => {
  const languages = Paths.tally(
    files
      .filter((file) => !Paths.isForeign(file))
      .flatMap((file) => Paths.languageOf(file) ?? (/^#!.*sh\b/.test(texts.get(file) ?? "") ? "Shell" : []))
  )
  const main = languages.filter(([, count]) => count * 10 >= (languages[0]?.[1] ?? 0)).slice(0, 4)
  const members = new Set(manifests.map(({ name }) => name))
  const needed = Paths.tally(manifests.flatMap(({ dependencies }) => dependencies))
    .map(([name]) => name)
    .filter((name) => !members.has(name) && !name.startsWith("@types/"))
  const tools = manifests.flatMap((manifest) => manifest.tools)
  return {
    text: joined(
      sentence(
        "Languages",
        main.map(([language]) => language),
        4
      ),
      sentence("Runtime", manifests.flatMap(({ runtime }) => runtime ?? []).slice(0, 1), 1),
      sentence("Dependencies", [...needed.filter((name) => FRAMEWORKS.test(name)), ...needed], 5),
      sentence(
        "Tools",
        tools.filter((name) => TOOLS.test(name)),
        6
      )
    )
  }
}

const commands = (tree: Tree, root: Manifest | undefined): Fact => {
  const { checks, setup } = detect(tree)
  const steps = Object.entries({ ...(setup === undefined ? {} : { setup }), ...checks })
  const scripts = (root?.scripts ?? []).filter(
    (name) => /^(dev|start|check|format|fmt|generate|codegen|migrate|e2e|test:\w+)$/.test(name) && !(name in checks)
  )
  const ci = tree.files.filter((file) => CI.test(file))
  const testing = ci.filter((file) => /(\b|_)(ci|tests?|checks?|main)(\b|_)/i.test(file))
  const builds = tree.files.filter((file) => BUILD_FILES.test(file))
  const usesMake = steps.some(([, command]) => command.startsWith("make "))
  return {
    text: joined(
      steps.length > 0 ? `Commands: ${steps.map(([name, command]) => `${name} \`${command}\``).join("; ")}.` : "",
      sentence("Build files", usesMake ? builds.filter((file) => !/makefile/i.test(file)) : builds, 3),
      sentence("Package scripts", scripts, 6),
      sentence("CI", testing.length > 0 ? testing : ci, 2)
    )
  }
}

const reading = ({ files }: Tree): Fact => {
  const own = files.filter((file) => !Paths.isForeign(file)).toSorted((a, b) => Paths.depthOf(a) - Paths.depthOf(b))
  const records = own.filter(Paths.isDecisionRecord)
  const docs = own.filter(
    (file) => Paths.isDoc(file) && !Paths.isGuide(file) && !Paths.isDecisionRecord(file) && !Paths.isReadme(file)
  )
  const manual = docs.filter((file) => /^(docs?|documentation|guides?|manual)\//i.test(file))
  const pages = [
    ...docs
      .filter((file) => /^(docs?\/)?(architecture|design|develop(ment|ing|ers?)|testing)\.\w+$/i.test(file))
      .slice(0, 3),
    ...Paths.tally(manual.map((file) => file.replace(/\/.*/, "/"))).map(([name, count]) =>
      count > 3 ? `${name} (${count} pages)` : manual.filter((file) => file.startsWith(name))
    ),
    ...docs.filter((file) => !file.includes("/"))
  ].flat()
  return {
    text: joined(
      sentence("Rules for contributors", own.filter(Paths.isGuide), 4),
      sentence(
        "Decision records",
        records.map((file) => Paths.directoryOf(file) || file),
        2
      ),
      sentence("Docs", pages, 5)
    )
  }
}

export const describeProject = (tree: Tree): Record<"purpose" | "stack" | "commands" | "layout" | "reading", Fact> => {
  const manifests = [...tree.texts]
    .filter(([path]) => !Paths.isTest(path) && !/\b(examples?|templates?|docs?|website|bench(marks?)?)\//.test(path))
    .flatMap(([path, text]) => Option.toArray(readManifest(path, text)).map((manifest) => ({ path, ...manifest })))
  const root = Option.getOrUndefined(Array.findFirst(manifests, ({ path }) => Paths.isPackageManifest(path)))
  return {
    purpose: purpose(tree, root),
    stack: stack(tree, manifests),
    commands: commands(tree, root),
    layout: { text: layout(tree.files, root?.entries ?? []) },
    reading: reading(tree)
  }
}
