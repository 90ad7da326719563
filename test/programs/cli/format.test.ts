import { expect, it } from "vitest"
import { gist } from "../../../src/programs/cli/format.ts"

const CHECKS = "/state/rick/workspaces/a72cb9d0-c9c7-48c0-9e34-54554528bebb/checks"

it.each([
  ["`npm test` exited with 1:\n> tape\nok 1 adds\nnot ok 2 doubles", "`npm test` exited with 1: not ok 2 doubles"],
  [`Setup exited with 2:\nImportError in '${CHECKS}/a.py'`, "Setup exited with 2: ImportError in 'a.py'"],
  ["Two changes:\n- Fixed the error", "Two changes:"]
])("gives the gist of %j", (text, line) => expect(gist(text)).toBe(line))
