// Settings files as people save and name them.
import { Effect } from "effect"
import { expect, it } from "vitest"
import * as FileSettings from "../../src/layers/system/FileSettings.ts"
import { Environment } from "../../src/services/system/Environment.ts"
import { Settings } from "../../src/services/system/Settings.ts"
import { scratch, writeFiles } from "../support/scratch.ts"

/** The backend and the variables, or the refusal. */
const read = (files) =>
  Settings.use((settings) => Effect.all([settings.load(undefined, ""), settings.variables])).pipe(
    Effect.match({
      onSuccess: ([{ backend }, variables]) => ({ backend, ...variables }),
      onFailure: ({ message }) => message
    }),
    Effect.provide(FileSettings.layer()),
    Effect.provideService(Environment, { configDir: writeFiles(scratch(), files), variables: {} }),
    Effect.runSync
  )

it.each([
  [{ "config.yaml": "", env: "" }, {}],
  [
    { "config.yaml": "\uFEFFbackend: a\r", env: "\uFEFFA=1\r\nB=2\r" },
    { backend: "a", A: "1", B: "2" }
  ],
  [{ env: "A= \nB=2" }, { A: "", B: "2" }],
  [{ env: "A=1\nexport\tA = pa#ss$1\u00A0# why" }, { A: "pa#ss$1" }],
  [{ env: `A=“1”\nB='$HOME'\nC="two\nlines\\n"` }, { A: "1", B: "$HOME", C: "two\nlines\n" }]
])("reads %j", (files, expected) => expect(read(files)).toEqual(expected))

it.each([
  [{ "config.yml": "" }, "config.yml is not read. Rename it to config.yaml."],
  [{ "config.yaml": "", "config.yml": "" }, "config.yml is not read. Move what you need"],
  [{ "config.yaml.txt": "" }, "Rename it to config.yaml."],
  [{ ".env": "" }, ".env is not read. Rename it to env."],
  [{ env: Buffer.from("A=hunter2", "utf16le") }, "saved as UTF-8"],
  [{ env: Buffer.from("A=hunter2é", "latin1") }, "saved as UTF-8"],
  [{ env: "A=1\nB: hunter2" }, "env:2: Expected NAME=value"],
  [{ env: "hunter2" }, "env:1: Expected NAME=value"],
  [{ env: "set A=hunter2" }, "env:1: Expected NAME=value"],
  [{ env: "jira_token=hunter2" }, "Write it in capitals"],
  [{ env: 'A="hunter2\nB=2' }, "env:1: A quote is not closed"],
  [{ env: 'A="hunter2"x' }, "text after the closing quote"],
  [{ env: "A=$HOME/hunter2" }, "not expanded"],
  [{ env: 'A="$(pass hunter2)"' }, "not expanded"]
])("refuses %j", (files, cause) => {
  expect(read(files)).toContain(cause)
  expect(read(files)).not.toContain("hunter2")
})
