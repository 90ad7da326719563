/** A project as the scanner sees it: what each path is for, and which are worth reading first. */
import { Array, Order } from "effect"
import { worthReading } from "../../workspace/detect.ts"
import type { Draft } from "../chunk.ts"

export interface Tree {
  /** Every path that is not ignored. */
  readonly files: ReadonlyArray<string>
  /** The files that were read, most telling first. */
  readonly texts: ReadonlyMap<string, string>
  /** When a file that was read last changed. */
  readonly dateOf: (path: string) => number
}

/** Its `key` is unique among findings of its kind. */
export type Finding = Omit<Draft, "source">

const LANGUAGES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    TypeScript: "ts tsx mts cts",
    JavaScript: "js jsx mjs cjs",
    Python: "py",
    Go: "go",
    Rust: "rs",
    Java: "java",
    Kotlin: "kt kts",
    Scala: "scala",
    Groovy: "groovy",
    Clojure: "clj cljs",
    C: "c",
    "C++": "cc cpp cxx hpp",
    "C#": "cs",
    "Objective-C": "m mm",
    Swift: "swift",
    Dart: "dart",
    Ruby: "rb",
    PHP: "php",
    Perl: "pl pm",
    Elixir: "ex exs",
    Erlang: "erl",
    Haskell: "hs",
    OCaml: "ml",
    Lua: "lua",
    Zig: "zig",
    R: "r",
    Julia: "jl",
    Shell: "sh bash bats zsh",
    SQL: "sql",
    Terraform: "tf",
    Vue: "vue",
    Svelte: "svelte"
  }).flatMap(([language, extensions]) => extensions.split(" ").map((extension) => [extension, language] as const))
)

export const languageOf = (path: string): string | undefined =>
  LANGUAGES.get(/\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? "")

export const directoryOf = (path: string): string => path.slice(0, path.lastIndexOf("/") + 1)

export const depthOf = (path: string): number => path.split("/").length

const matches =
  (pattern: RegExp) =>
  (path: string): boolean =>
    pattern.test(path)

/** Copied, generated or sample material, which says nothing about how this project is run. */
export const isForeign = matches(
  /(^|\/)(node_modules|vendor|_?third[-_]?party|Godeps|dist|fixtures?|__fixtures__|testdata|__snapshots__)\/|^gradle(\/wrapper\/|w)|\.min\.\w+$|\.(pb|generated)\.\w+$/i
)

/** Changes along with everything else. */
export const isBookkeeping = matches(
  /(^|\/)((change(log|s)|history|news|releases?([-_]notes)?|authors|contributors|version)(\.(md|rst|txt))?|[^/]*[.-]lock(b|\.json|\.yaml)?|npm-shrinkwrap\.json|go\.sum)$|^\.changeset\//i
)

export const isTest = matches(/(^|\/)(tests?|specs?|__tests__|e2e)\/|[._-](test|spec)\.\w+$|(^|\/)test_[^/]*$|\.bats$/)

export const isReadme = matches(/^(\.github\/)?readme(\.(md|markdown|rst|txt|adoc))?$/i)

export const isPackageManifest = matches(/^(package\.json|composer\.json|pyproject\.toml|Cargo\.toml|go\.mod)$/)

export const isGuide = matches(
  /(^|\/)(AGENTS|CLAUDE|GEMINI)\.md$|^(\.github\/|docs?\/)?(contributing|hacking|copilot-instructions)(\.(md|rst|txt|adoc))?$|^\.cursorrules$/i
)

export const isDecisionRecord = (path: string): boolean =>
  /(^|\/)((adrs?|decisions|decision-records)\/(.*\/)?[^/]+|adr[-_]?\d[^/]*)\.(md|rst|adoc)$/i.test(path) &&
  !/(readme|index|template)\.\w+$/i.test(path)

export const isDoc = (path: string): boolean =>
  (isReadme(path) || /\.(mdx?|markdown|rst|adoc)$/i.test(path)) &&
  !isBookkeeping(path) &&
  !isTest(path) &&
  !/(^|\/)(licen[cs]e|copying|(third[-_]party[-_])?notice|(code[-_]of[-_])?conduct)|(issue|pull_request)_template|(^|\/)readme[._-][a-z]{2}([-_]\w+)?\.md$/i.test(
    path
  )

/** Scripts often have no extension. */
export const isSource = (path: string): boolean =>
  languageOf(path) !== undefined ||
  /\.h$|(^|(^|\/)(bin|libexec|scripts)\/)(?!gradlew|mvnw|configure)[a-z][\w-]*$/.test(path)

/** What is worth reading, most telling first. `recent` lists paths by their last change, newest first. */
export const readingOrder = (files: ReadonlyArray<string>, recent: ReadonlyArray<string>): ReadonlyArray<string> => {
  const own = Array.sortWith(
    files.filter((file) => !isForeign(file)),
    depthOf,
    Order.Number
  )
  const [docs, sources] = [own.filter(isDoc), own.filter(isSource)]
  const present = new Set(sources)
  return [
    ...new Set([
      ...own.filter(isReadme),
      ...own.filter(isPackageManifest),
      ...own.filter(isGuide).slice(0, 20),
      ...worthReading(own).slice(0, 60),
      ...own.filter(isDecisionRecord).slice(-100),
      ...docs.slice(0, 60),
      ...recent.filter((file) => present.has(file)),
      ...sources.filter((file) => !isTest(file)),
      ...sources
    ])
  ]
}

/** Each distinct item with its count, the most frequent first. */
export const tally = (items: Iterable<string>): ReadonlyArray<readonly [string, number]> =>
  [...Map.groupBy(items, (item) => item)]
    .map(([item, all]) => [item, all.length] as const)
    .toSorted((a, b) => b[1] - a[1])
