// The package, installed outside the checkout by the real npm.
import { execFile } from "node:child_process"
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { promisify } from "node:util"
import { expect, it } from "vitest"
import { brokenLinks } from "../support/manual.ts"
import { git, makeRepo, packageDir, scratch, writeFiles } from "../support/scratch.ts"
import { newUser } from "../support/user.ts"
import { followReadme } from "./support/readme.ts"

const read = (...path) => readFileSync(join(...path), "utf8")
const exec = (cwd, command, args, env = process.env) =>
  promisify(execFile)(command, args, { cwd, env }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`)
  })
const npm = (cwd, ...args) => exec(cwd, "npm", [...args, "--prefer-offline", "--no-audit", "--no-fund"])

/** Packing builds, which must not empty the dist/ that other tests are using. */
const copyOfCheckout = () => {
  const copy = scratch()
  for (const file of git(packageDir, "ls-files", "--cached", "--others", "--exclude-standard").split("\n"))
    if (file !== "node_modules" && existsSync(join(packageDir, file))) cpSync(join(packageDir, file), join(copy, file))
  return makeRepo(copy)
}

const [example, wrapper] = [...read(packageDir, "docs/library.md").matchAll(/^```ts\n([^]*?)^```/gm)].map(
  ([, code]) => code
)

/** Types that had decayed to `any` would pass the examples, and fail here. */
const REQUIREMENTS = `
import { Context, Effect, Layer, type Scope } from "effect"
import { Briefer, Dispatcher, Handler, Memory, Rick, Workflows } from "rick"
import { connect, connectScoped, type EffectClient } from "rick/handler"
import { fastEmbeddings, inMemoryStore, scriptedBackends } from "rick/testing"

class A extends Context.Service<A, { a: string }>()("A") {}
class B extends Context.Service<B, { b: string }>()("B") {}
class C extends Context.Service<C, Briefer["Service"]>()("C") {}
const rick = Rick.layer({
  handlers: [
    Handler.make("a", () => Effect.as(Effect.all([A, Memory, Effect.scope]), {})),
    Handler.make("b", () => Effect.as(B, {}))
  ],
  briefer: Layer.effect(Briefer, C),
  dispatcher: Layer.provide(Layer.effect(Dispatcher, Dispatcher), Rick.defaults.dispatcher),
  eventStore: inMemoryStore,
  embeddings: fastEmbeddings,
  backends: scriptedBackends(({ step }) => ({ answer: step }))
})
export const all: Layer.Layer<Workflows, unknown, A | B | C> = rick
// @ts-expect-error
export const noHandlers: Layer.Layer<Workflows, unknown, A | C> = rick
// @ts-expect-error
export const noBriefers: Layer.Layer<Workflows, unknown, A | B> = rick
// @ts-expect-error
Rick.layer({ db: "rick.db", handler: [] })
// @ts-expect-error
Workflows.use((workflows) => Effect.map(workflows.wait("id"), (run) => run.stauts))

const handler = connectScoped({ name: "a", handle: ({ guidance }) => Effect.as(A, { output: guidance?.[0] }) })
export const withA: Effect.Effect<EffectClient, unknown, A | Scope.Scope> = handler
// @ts-expect-error
export const noA: Effect.Effect<EffectClient, unknown, Scope.Scope> = handler
connect({ name: "a", handle: async ({ tree }) => ({ verdict: tree ? "pass" : "fail" }), onNotification: (end) => void end.phases[0]?.phase })
// @ts-expect-error
connect({ name: "a", handle: () => ({ verdict: "fine" }) })
// @ts-expect-error
connect({ name: "a", onNotification: (end) => end.stauts })
`

const installAndUse = async (...source) => {
  const { env, home, root } = newUser()
  const app = writeFiles(join(root, "app"), {
    "package.json": JSON.stringify({ type: "module" }),
    "tsconfig.json": JSON.stringify({
      compilerOptions: { module: "nodenext", strict: true, skipLibCheck: true, noEmit: true }
    }),
    "example.ts": example.replace(/^await (.*)$/m, "console.log(JSON.stringify(await $1))"),
    "exactly.ts": example,
    "wrapper.ts": wrapper,
    "requirements.ts": REQUIREMENTS
  })
  await npm(app, "install", ...source)
  const node = (...args) => exec(app, process.execPath, args, env)

  const quiet = await node("--input-type=module", "-e", 'import "rick"; import "rick/testing"; import "rick/handler"')
  expect([quiet, readdirSync(home)]).toEqual([{ stdout: "", stderr: "" }, []])
  const [ran] = await Promise.all([node("example.ts"), node(join(packageDir, "node_modules/typescript/bin/tsc"))])
  expect(JSON.parse(ran.stdout)).toMatchObject({ status: "completed", steps: [{ summary: "hello world" }] })
  expect(existsSync(join(app, "rick.db"))).toBe(true)
  return { app, env, root }
}

it("installs from the tarball with no scripts, holds only what is needed, and does what its README says", async () => {
  const copy = copyOfCheckout()
  symlinkSync(join(packageDir, "node_modules"), join(copy, "node_modules"))
  // The UI is built again only if its inputs differ. The git install builds it from nothing.
  cpSync(join(packageDir, "dist/ui"), join(copy, "dist/ui"), { recursive: true })
  const [{ filename, files }] = JSON.parse((await npm(copy, "pack", "--json")).stdout)
  const paths = files.map(({ path }) => path)
  expect(paths.filter((path) => !/^(dist|workflows|personas|proto|docs|examples)\//.test(path))).toEqual([
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "README.md",
    "package.json"
  ])
  expect(paths.filter((path) => /^(?!examples).*((?<!\.d)\.ts$|\.map$|\/\.)/.test(path))).toEqual([])

  const { app, env, root } = await installAndUse("--ignore-scripts", join(copy, filename))
  const installed = join(app, "node_modules/rick")
  expect(brokenLinks(installed)).toEqual([])
  const { dependencies, license } = JSON.parse(read(installed, "package.json"))
  const code = paths.flatMap((path) => (/^dist.*\.js$/.test(path) ? read(installed, path) : [])).join()
  const isLoaded = (name) => new RegExp(`(from |import\\(|resolve\\()"${name}["/]`).test(code)
  expect([Object.keys(dependencies).filter((name) => !isLoaded(name)), license]).toEqual([[], undefined])
  const notices = read(installed, "dist/THIRD-PARTY-NOTICES.txt")
  const { devDependencies } = JSON.parse(read(packageDir, "package.json"))
  const typefaces = Object.keys(devDependencies).filter((name) => name.startsWith("@fontsource"))
  for (const file of ["yaml/LICENSE", "svelte/LICENSE.md", ...typefaces.map((name) => `${name}/LICENSE`)])
    expect(notices).toContain(read(packageDir, "node_modules", file).trim())
  expect(notices.match(/^effect \d/gm)).toHaveLength(1)
  expect(notices).toMatch(/^onnxruntime-web .*\n\nMIT License/m)
  expect(notices).not.toMatch(/^(vitest|sqlite-vec) /m)

  // Search by meaning needs what is not in the main bundle: the model, its engine and sqlite-vec.
  const project = makeRepo(join(root, "project"), { "notes.jsonl": '{"text":"Prices are stored in cents"}' })
  const rick = (...args) => exec(project, join(app, "node_modules/.bin/rick"), args, env)
  await rick("init", "--memory-only", "--yes")
  await rick("memory", "import", "notes.jsonl")
  await rick("memory", "drain")
  expect((await rick("memory", "search", "money amounts")).stdout).toContain("Prices are stored in cents")

  await followReadme(installed)
})

it("installs from a git URL", async () => {
  const { app, env, root } = await installAndUse(`git+file://${copyOfCheckout()}`)
  const demo = await exec(app, join(app, "node_modules/.bin/rick"), ["demo"], { ...env, TMPDIR: root })
  expect(demo.stdout + demo.stderr).toContain("committer")
})
