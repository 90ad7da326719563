// What holds for each parser of text, whatever it is given.
import { Result, Schema } from "effect"
import * as Toml from "effect/encoding/Toml"
import { parse as parseJsonc } from "jsonc-parser"
import { DatabaseSync } from "node:sqlite"
import { describe, expect, it } from "vitest"
import { stringify } from "yaml"
import { authorityOf, parseAddress } from "../../src/domain/api/server.ts"
import { indexable, queryTerms } from "../../src/domain/memory/terms.ts"
import { readPatch } from "../../src/domain/review/patch.ts"
import { readVerdict } from "../../src/domain/review/readVerdict.ts"
import { Milliseconds } from "../../src/domain/settings/duration.ts"
import { decodeEnv } from "../../src/domain/settings/envFile.ts"
import { SettingsFile } from "../../src/domain/settings/settings.ts"
import { decodeYaml } from "../../src/domain/settings/yaml.ts"
import { asSeen } from "../../src/domain/text.ts"
import { parseTime } from "../../src/domain/time.ts"
import { readReference, shortForm } from "../../src/domain/tracker/reference.ts"
import { jsonHook, jsonServer } from "../../src/programs/init/agents/entries.ts"
import { tomlServer } from "../../src/programs/init/agents/tomlServer.ts"
import { awkward, damaged, forAll, times } from "../support/properties.ts"
import { TEXT_PARSERS } from "./textParsers.ts"

const value = Result.getOrThrow
const visible = (random) => asSeen(awkward(random)).toWellFormed()

it.each(Object.entries(TEXT_PARSERS))("never throws on damaged input: %s", (_, [parse, ...samples]) =>
  forAll(
    (random) => damaged(random, random.pick(samples)),
    (text) => expect(() => parse(text)).not.toThrow()
  )()
)

describe("what is written reads back", () => {
  it(
    "a verdict, after any prose, and never as a pass once it is cut short",
    forAll(
      (random) => ({ verdict: "fail", summary: awkward(random), findings: [{ description: awkward(random) }] }),
      (said, random) => {
        const answer = `{"verdict": "pass"}\n${awkward(random)}\n${JSON.stringify(said, null, random.below(3))}`
        expect(readVerdict(answer)).toMatchObject(said)
        const cut = answer.lastIndexOf('"fail"')
        expect(readVerdict(answer.slice(0, cut + random.below(answer.length - cut)))?.verdict).not.toBe("pass")
      }
    )
  )

  it(
    "a patch's file name and lines",
    forAll(
      (random) => ({
        path: `dé ${times(4, () => random.pick([...' b/"\\\t缓', " b/"])).join("")}x`,
        changed: times(3, () => random.pick(["diff --git a b", "@@ -1 +9 @@", "++ b/c", "-- a/c", "", "\r"]))
      }),
      ({ changed, path }) => {
        const named = (side) => (/["\\\t]/.test(path) ? JSON.stringify(side + path) : side + path)
        const patch = `diff --git ${named("a/")} ${named("b/")}\n@@ -0,0 +4,3 @@\n${changed.map((line) => `+${line}\n`).join("")}`
        expect(readPatch(patch + patch)).toEqual(times(2, () => ({ path, changed, hunks: [[4, 6]] })))
      }
    )
  )

  it(
    "a time, in each spelling",
    forAll(
      ({ below }) => new Date(Date.UTC(2002, 0, 1) + below(20_000_000) * 60_000),
      (date) => {
        const iso = date.toISOString()
        const [, day, month, year] = date.toUTCString().split(" ")
        const hour = date.getUTCHours()
        const spellings = [
          iso,
          iso.slice(0, 16).replace("T", " ").replaceAll("-", "/"),
          new Date(+date + 19_800_000).toISOString().replace("Z", "+05:30"),
          date.toUTCString(),
          `${month} ${Number(day)}, ${year} ${hour % 12 || 12}${iso.slice(13, 16)} ${hour < 12 ? "AM" : "PM"}`,
          +date,
          date / 1000
        ]
        expect(spellings.map(parseTime)).toEqual(spellings.map(() => +date))
        const unclear = [`${day}/${iso.slice(5, 7)}/${year}`, iso.slice(0, 16).replace(/\D/g, ""), `${year}-02-30`]
        expect(unclear.map(parseTime)).toEqual(unclear.map(() => undefined))
      }
    )
  )

  it(
    "a duration",
    forAll(
      ({ below }) => [1 + below(99), below(60), below(60)],
      ([hours, minutes, seconds], { pick }) => {
        const parts = [
          hours + pick(["h", " hrs", " Hours"]),
          minutes + pick(["m", "min"]),
          seconds + pick(["s", " secs"])
        ]
        const read = Schema.decodeSync(Milliseconds)
        const millis = ((hours * 60 + minutes) * 60 + seconds) * 1000
        expect(read(parts.join(pick(["", " "])))).toBe(millis)
        expect(read(Schema.encodeSync(Milliseconds)(millis))).toBe(millis)
      }
    )
  )

  it(
    "an address, and a pasted issue",
    forAll(
      ({ below, pick }) => ({ host: pick(["a.invalid", "::1", "127.0.0.1"]), port: below(65_536) }),
      (address, { pick }) => {
        expect(value(parseAddress(authorityOf(address)))).toEqual(address)
        const issue = { repo: pick(["a/b", "a-1/b.js", "A_b/-"]), number: address.port }
        const named = pick([shortForm(issue), `https://git.invalid/${issue.repo}/pull/${issue.number}/files#top`])
        expect(readReference(pick(["", " ", "<", '"']) + named + pick(["", ".", ">\r\n"]))).toMatchObject(issue)
      }
    )
  )

  it(
    "a variable, however it is quoted",
    forAll(visible, (secret, { pick }) => {
      const bare = secret.replace(/[\s"'`“$]/g, "")
      const [written, expected] = pick([
        [`"${secret.replace(/["\\$]/g, "\\$&")}"`, secret],
        [`'${secret.replaceAll("'", "")}'`, secret.replaceAll("'", "")],
        [`“${bare}”`, bare],
        [`x${bare}`, `x${bare}`],
        ["", ""]
      ])
      const line = `${pick(["", "export ", "\texport\t"])}A${pick(["=", " = "])}${written}${pick(["", " ", "\t# why"])}`
      expect(value(decodeEnv("env", `# B=0\n${line}\nB=1`))).toEqual({ A: expected, B: "1" })
    })
  )

  it("another program's variable, in the case that it needs", () => {
    expect(value(decodeEnv("env", "TF_VAR_maps_api_key=pa$$word#1"))).toEqual({ TF_VAR_maps_api_key: "pa$$word#1" })
    expect(decodeEnv("env", "openai_api_key=1").failure.message).toContain("capitals")
  })

  it(
    "a command in the settings",
    forAll(visible, (command, { pick }) => {
      const settings = { setup: command, allow: [command] }
      const text = stringify(settings, { defaultStringType: pick(["QUOTE_DOUBLE", "QUOTE_SINGLE"]) })
      expect(value(decodeYaml(SettingsFile, "", text)).value).toEqual(settings)
    })
  )
})

it("finds any text by its own words, and makes no query that the index refuses", () => {
  using db = new DatabaseSync(":memory:")
  db.exec("CREATE VIRTUAL TABLE texts USING fts5(text)")
  forAll(
    (random) => `${damaged(random, TEXT_PARSERS["search terms"][1])} ${random.pick(["someWord", "存", "naïve"])}`,
    (text) => {
      const { lastInsertRowid } = db.prepare("INSERT INTO texts VALUES (?)").run(indexable(text))
      const found = db.prepare("SELECT rowid FROM texts(?)").all(queryTerms(text).join(" OR "))
      expect(found.map(({ rowid }) => rowid)).toContain(lastInsertRowid)
    }
  )()
})

describe("init refuses an agent's settings, or keeps all that they say", () => {
  const JSONC = `// mine\n{\n  "s": { "other": {"url": "http://a.invalid"}, }, /* b */\n  "hooks": {\n    "Stop": [1 // c\n] } // d\n}\n`
  const comments = (text) => text.match(/\/\/ \w+|\/\* \w+/g)
  const read = (text) => {
    const errors = []
    const settings = parseJsonc(text, errors, { allowTrailingComma: true })
    expect(errors).toEqual([])
    return settings
  }
  const respaced = ({ pick }, text) =>
    text.replace(/(?<=[,{[]) ?|(?=[}\]])/g, () => pick(["", " ", "\r\n\t", " // e\n"]))

  it.each([
    ["a server", jsonServer(["s"], { command: "rick", args: ["mcp"] })],
    ["a hook", jsonHook("Stop", { command: "node /dist/hook.cjs claude", timeout: 1 })]
  ])("%s in JSON", (_, { add, remove }) =>
    forAll(
      (random) => (random.chance(0.7) ? respaced(random, JSONC) : damaged(random, JSONC)),
      (text) => {
        const added = Result.getOrUndefined(add(text))
        if (added === undefined) return
        const removed = value(remove(added))
        expect(JSON.stringify(read(added))).toMatch(/"command":/)
        expect([value(add(added)), comments(added), comments(removed)]).toEqual([added, comments(text), comments(text)])
        expect(JSON.stringify(read(removed) ?? {})).toBe(JSON.stringify(read(text.trim() || "{}")))
      }
    )()
  )

  const TOML = [
    'model = "a" # b',
    'note = """\n[mcp_servers.rick]\ncommand = "kept"\n"""',
    "",
    "[mcp_servers.other]\nargs = [\n  ['a'],\n]",
    "# c",
    '[projects."/a é"]'
  ]
  it(
    "a server in TOML",
    forAll(
      (random) =>
        ["[mcp_servers.first]", ...random.some(TOML, 0.6)].join("\n").replaceAll("\n", random.pick(["\n", "\r\n"])),
      (text, random) => {
        const args = [`/${visible(random).replace(/\s/g, " ")}/dist/main.js`, "mcp"]
        const { add, remove } = tomlServer(args)
        const added = value(add(text))
        expect(added.startsWith(text)).toBe(true)
        expect(value(Toml.parse(added)).mcp_servers.rick.args).toEqual(args)
        const removed = remove(added)
        if (Result.isFailure(removed)) expect(text).toContain("note =")
        else expect(Toml.parse(removed.success)).toEqual(Toml.parse(text))
      }
    )
  )
})
