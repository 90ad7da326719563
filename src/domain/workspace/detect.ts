/** How a project is set up and checked, as far as its files say. Each ecosystem is one small function. */
import { Option, Schema } from "effect"

export interface Project {
  /** Every path in the base commit. */
  readonly files: ReadonlyArray<string>
  /** The text of the files that `worthReading` named. */
  readonly texts: ReadonlyMap<string, string>
}

export interface Toolchain {
  readonly setup?: string | undefined
  /** Brings the lock file in line with an edited manifest. */
  readonly relock?: string | undefined
  readonly checks: Readonly<Record<string, string>>
  /** Test runners that the developer may run with any arguments. */
  readonly runners: ReadonlyArray<string>
}

interface View {
  readonly files: ReadonlyArray<string>
  has(path: string): boolean
  text(path: string): string
}

const PYTHON_TEST = /(^|\/)(test_[^/]*|[^/]*_test|tests?)\.py$/
const PYTHON_CONFIG =
  /^(pyproject\.toml|setup\.cfg|setup\.py|tox\.ini|requirements([-_](dev|tests?))?\.txt|(dev|test)[-_]requirements\.txt)$/
const MAKEFILE = /^(GNUmakefile|[Mm]akefile)$/

export const worthReading = (files: ReadonlyArray<string>): ReadonlyArray<string> => [
  ...files.filter((file) => file === "package.json" || PYTHON_CONFIG.test(file) || MAKEFILE.test(file)),
  ...files.filter((file) => file.endsWith("/package.json")).slice(0, 200),
  ...files.filter((file) => PYTHON_TEST.test(file)).slice(0, 200)
]

const Table = Schema.optionalKey(Schema.Record(Schema.String, Schema.Unknown))
const decodePackage = Schema.decodeUnknownOption(
  Schema.fromJsonString(
    Schema.Struct({
      scripts: Table,
      dependencies: Table,
      devDependencies: Table,
      workspaces: Schema.optionalKey(Schema.Unknown),
      packageManager: Schema.optionalKey(Schema.String)
    })
  )
)

const NPM = {
  name: "npm",
  locks: ["package-lock.json", "npm-shrinkwrap.json"],
  locked: "npm ci",
  unlocked: "npm install --no-package-lock",
  relock: "npm install --package-lock-only --ignore-scripts",
  exec: "npx",
  everywhere: "npm run --workspaces --if-present"
}

/** Setup runs with CI set, where pnpm and Yarn refuse to write a lock file unless they are told to. */
const MANAGERS: ReadonlyArray<Omit<typeof NPM, "everywhere"> & { readonly everywhere?: string }> = [
  {
    name: "pnpm",
    locks: ["pnpm-lock.yaml"],
    locked: "pnpm install --frozen-lockfile",
    unlocked: "pnpm install --no-frozen-lockfile",
    relock: "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts",
    exec: "pnpm exec",
    everywhere: "pnpm -r --if-present run"
  },
  {
    name: "yarn",
    locks: ["yarn.lock"],
    locked: "yarn install --frozen-lockfile",
    unlocked: "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install",
    relock: "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install",
    exec: "yarn"
  },
  {
    name: "bun",
    locks: ["bun.lock", "bun.lockb"],
    locked: "bun install --frozen-lockfile",
    unlocked: "bun install",
    relock: "bun install --lockfile-only",
    exec: "bunx"
  },
  NPM
]

const node = ({ files, has, text }: View): Toolchain | undefined => {
  const read = (path: string): Option.Option.Value<ReturnType<typeof decodePackage>> =>
    Option.getOrElse(decodePackage(text(path).trim()), () => ({}))
  if (!has("package.json") && !has("pnpm-workspace.yaml")) return undefined
  const root = read("package.json")
  const declared = root.packageManager?.split("@")[0] ?? (has("pnpm-workspace.yaml") ? "pnpm" : undefined)
  const manager = MANAGERS.find(({ name }) => name === declared) ?? MANAGERS.find(({ locks }) => locks.some(has)) ?? NPM
  const isWorkspace = has("pnpm-workspace.yaml") || root.workspaces !== undefined
  const members = isWorkspace ? files.filter((file) => file.endsWith("/package.json")).map(read) : []
  const defines = (manifest: typeof root, script: string): boolean =>
    typeof manifest.scripts?.[script] === "string" && !manifest.scripts[script].includes("no test specified")

  const checks = ["build", "typecheck", "lint", "test"].flatMap((script): Array<[string, string]> => {
    if (defines(root, script))
      return [[script, script === "test" && manager === NPM ? "npm test" : `${manager.name} run ${script}`]]
    const inMembers = manager.everywhere !== undefined && members.some((member) => defines(member, script))
    return inMembers ? [[script, `${manager.everywhere} ${script}`]] : []
  })
  const dependencies = Object.keys({ ...root.dependencies, ...root.devDependencies })
  const isLocked = manager.locks.some(has)
  const runners = ["vitest", "jest", "mocha", "ava", "tap", "tape", "uvu"].filter((runner) =>
    dependencies.includes(runner)
  )
  return {
    setup: isLocked ? manager.locked : dependencies.length > 0 || isWorkspace ? manager.unlocked : undefined,
    relock: isLocked ? manager.relock : undefined,
    checks: Object.fromEntries(checks),
    runners: [
      `${manager.name} test`,
      `${manager.name} run test`,
      "node --test",
      ...runners.map((runner) => `${manager.exec} ${runner}`)
    ]
  }
}

/** The interpreter that has the project's dependencies, and how it gets them. */
const pythonEnvironment = ({ files, has, text }: View, needsPytest: boolean): Pick<Toolchain, "setup" | "relock"> => {
  if (has("uv.lock")) return { setup: "uv sync --frozen --all-extras", relock: "uv lock" }
  if (has("poetry.lock")) return { setup: "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install", relock: "poetry lock" }
  const lists = files.filter(
    (file) => PYTHON_CONFIG.test(file) && file.endsWith(".txt") && /^[ \t]*[^#\s]/m.test(text(file))
  )
  const hasDependencies = /^(dependencies\s*=\s*\[\s*[^\]\s]|\[project\.optional-dependencies\])/m.test(
    text("pyproject.toml")
  )
  const isInstalled = hasDependencies || /install_requires/.test(text("setup.py") + text("setup.cfg"))
  const install = [...lists.map((file) => `-r ${file}`), ...(isInstalled ? ["-e '.[dev,test,tests]'"] : [])]
  if (install.length === 0 && !needsPytest) return {}
  const python = ".venv/bin/python"
  const commands = [
    "python3 -m venv --system-site-packages .venv",
    ...(install.length > 0 ? [`${python} -m pip install ${install.join(" ")}`] : []),
    ...(needsPytest ? [`{ ${python} -c 'import pytest' 2>/dev/null || ${python} -m pip install pytest; }`] : [])
  ]
  return { setup: commands.join(" && ") }
}

const python = (view: View): Toolchain | undefined => {
  const { files, has, text } = view
  const tests = files.filter((file) => PYTHON_TEST.test(file))
  const configs = files.filter((file) => PYTHON_CONFIG.test(file))
  const isOtherProject = ["package.json", "Cargo.toml", "go.mod"].some(has)
  if (configs.length === 0 && (tests.length === 0 || isOtherProject)) return undefined

  // unittest passes over plain test functions without a word, so it is chosen only where there are none.
  const needsPytest =
    has("pytest.ini") ||
    configs.some((file) => /pytest/.test(text(file))) ||
    tests.some((file) => /^(def test_|import pytest)/m.test(text(file)))
  const environment = pythonEnvironment(view, needsPytest)
  const hasSrc = files.some((file) => /^src\/.*\.py$/.test(file))
  const interpreter = `${hasSrc ? "PYTHONPATH=src " : ""}${environment.setup === undefined ? "python3" : ".venv/bin/python"}`
  const folder = ["tests", "test"].find(
    (name) => tests.some((file) => file.startsWith(`${name}/`)) && !has(`${name}/__init__.py`)
  )
  const runner = `${interpreter} -m ${needsPytest ? "pytest" : "unittest"}`
  const test = needsPytest ? runner : `${runner} discover${folder ? ` -s ${folder}` : ""} -p '*test*.py'`
  return { ...environment, checks: tests.length > 0 ? { test } : {}, runners: [runner] }
}

const go = ({ has }: View): Toolchain | undefined =>
  has("go.mod")
    ? {
        setup: "go mod download",
        relock: "go mod tidy",
        checks: { vet: "go vet ./...", test: "go test ./..." },
        runners: ["go test", "go build"]
      }
    : undefined

const rust = ({ has }: View): Toolchain | undefined =>
  has("Cargo.toml")
    ? {
        setup: "cargo fetch",
        relock: has("Cargo.lock") ? "cargo fetch" : undefined,
        checks: { test: "cargo test --workspace --offline" },
        runners: ["cargo test", "cargo check"]
      }
    : undefined

const make = ({ files, text }: View): Readonly<Record<string, string>> => {
  const makefile = text(files.find((file) => MAKEFILE.test(file)) ?? "")
  const targets = new Set([...makefile.matchAll(/^([\w -]+):(?!:?=)/gm)].flatMap((match) => match[1]?.split(" ") ?? []))
  const chosen = ["lint", targets.has("test") ? "test" : "check"].filter((target) => targets.has(target))
  return Object.fromEntries(chosen.map((target) => [target, `make ${target}`]))
}

export const detect = ({ files, texts }: Project): Toolchain => {
  const present = new Set(files)
  const view: View = { files, has: (path) => present.has(path), text: (path) => texts.get(path) ?? "" }
  const found = Object.entries({ node, python, go, rust }).flatMap(([name, ecosystem]) => {
    const toolchain = ecosystem(view)
    return toolchain ? [{ name, ...toolchain }] : []
  })
  const joined = (key: "setup" | "relock"): string | undefined =>
    found.flatMap((each) => each[key] ?? []).join(" && ") || undefined
  const checks = Object.fromEntries(
    found.flatMap(({ checks: own, name }) =>
      Object.entries(own).map(([check, command]) => [found.length > 1 ? `${name}-${check}` : check, command])
    )
  )
  return {
    setup: joined("setup"),
    relock: joined("relock"),
    checks: found.some((each) => each.checks.test !== undefined) ? checks : { ...checks, ...make(view) },
    runners: found.flatMap((each) => each.runners)
  }
}
