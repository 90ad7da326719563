/** The scan and the briefing in a repository of 50,000 files and 20,000 commits, beside one a tenth the size. */
import assert from "node:assert/strict"
import { rmSync } from "node:fs"
import { join } from "node:path"
import { MEMORY_DIRECTORY } from "../../src/domain/capture/turn.ts"
import { interleave, median, millis, type Row } from "../suite.ts"
import { type User, writeFile } from "../user/user.ts"
import type { Remote } from "./remote.ts"
import { writerOf } from "./synthetic.ts"

const FILES = 50_000
const COMMITS = 20_000
const SUBJECTS = ["Add", "Fix", "Refactor", "Update", "Remove", "Switch to"]

const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`

/** For `git fast-import`. The first commit adds every file, and each of the others changes up to three. */
const historyOf = (files: number, commits: number): string => {
  const { below, code, words } = writerOf("history")
  const change = (n: number): string =>
    `M 644 inline packages/${n % 40}/src/${Math.floor(n / 1000)}/${n}.ts\n` +
    data(`${below(10) === 0 ? `// TODO: ${words(6)}\n` : ""}${code(4)}\n`)
  const began = Math.floor(Date.now() / 1000) - commits * 3600
  return Array.from({ length: commits }, (_, n) => {
    const changed = n === 0 ? [...Array(files).keys()] : Array.from({ length: 1 + below(3) }, () => below(files))
    const message = `${SUBJECTS[below(SUBJECTS.length)]} ${words(5)}\n\n${words(below(40))}`
    const author = `Maintainer <maintainer@example.com> ${began + n * 3600} +0000`
    return `commit refs/heads/main\ncommitter ${author}\n${data(message)}${changed.map(change).join("")}`
  }).join("\n")
}

const makeRepo = async ({ exec, home }: User, share: number): Promise<string> => {
  const repo = join(home, `repo-${share}`)
  writeFile(`${repo}.history`, historyOf(FILES * share, COMMITS * share))
  await exec("git", ["init", "--quiet", "--initial-branch=main", repo])
  await exec("sh", ["-c", 'git fast-import --quiet < "$0" && git reset --quiet --hard', `${repo}.history`], repo)
  return repo
}

export const repository = async (user: User, remote: Remote): Promise<ReadonlyArray<Row>> => {
  const [large, small] = [await makeRepo(user, 1), await makeRepo(user, 0.1)]
  const compare = async (measure: string, passes: number, args: ReadonlyArray<string>): Promise<Row> => {
    const times = await interleave(passes, {
      large: () => millis(() => user.rick(args, large)),
      small: () => millis(() => user.rick(args, small))
    })
    return { measure, rick: median(times("large")), beside: { name: "a tenth", value: median(times("small")) } }
  }
  const init = ["init", "--memory-only", "--agent", "claude", "--yes"]
  const rows = [
    await compare("rick init on 50,000 files and 20,000 commits, ms", 1, init),
    await compare("The same again, ms", 1, init),
    await compare("rick memory briefing there, ms", 3, ["memory", "briefing"])
  ]
  rmSync(join(large, MEMORY_DIRECTORY), { recursive: true })
  const stall = await remote.worstStall(async () =>
    assert.partialDeepStrictEqual(await remote.rpc("init", { project: large }), { commits: COMMITS })
  )
  return [
    ...rows,
    { measure: "The server's worst stall during that scan, ms", rick: stall, target: ["rick", "≤", 100] }
  ]
}
