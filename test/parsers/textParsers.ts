// Each of Rick's parsers of text, with input that it reads. Those of markup have tests of their own.
import { Schema } from "effect"
import { parseAddress } from "../../src/domain/api/server.ts"
import { toTurn } from "../../src/domain/capture/activity.ts"
import { cleanTurn } from "../../src/domain/capture/clean.ts"
import { redact } from "../../src/domain/capture/redact.ts"
import { fromToolCall } from "../../src/domain/capture/toolCall.ts"
import { parseCommand } from "../../src/domain/chat/commands.ts"
import { entitiesOf, toChunk } from "../../src/domain/memory/classify.ts"
import { commandKey, isLookup, swapsCode } from "../../src/domain/memory/learning.ts"
import { readDigests } from "../../src/domain/memory/prompts.ts"
import { baseUrlFrom } from "../../src/domain/memory/provider.ts"
import { readRecord } from "../../src/domain/memory/records.ts"
import { describeEdit } from "../../src/domain/memory/scan/changes.ts"
import { parseLog } from "../../src/domain/memory/scan/commit.ts"
import { findings } from "../../src/domain/memory/scan/findings.ts"
import { indexable, queryTerms } from "../../src/domain/memory/terms.ts"
import { errorLines, excerpt } from "../../src/domain/review/excerpt.ts"
import { readHint } from "../../src/domain/review/hint.ts"
import { disputesIn } from "../../src/domain/review/ledger.ts"
import { readPatch } from "../../src/domain/review/patch.ts"
import { closedBy, keysIn } from "../../src/domain/review/linkedTickets.ts"
import { readVerdict } from "../../src/domain/review/readVerdict.ts"
import { Milliseconds } from "../../src/domain/settings/duration.ts"
import { decodeEnv } from "../../src/domain/settings/envFile.ts"
import { SettingsFile } from "../../src/domain/settings/settings.ts"
import { decodeYaml } from "../../src/domain/settings/yaml.ts"
import { wordingOf } from "../../src/domain/stats/recurring.ts"
import { unquoted } from "../../src/domain/text.ts"
import { parseSince } from "../../src/domain/time.ts"
import { pullLinksIn } from "../../src/domain/tracker/pullLinks.ts"
import { readReference } from "../../src/domain/tracker/reference.ts"
import { WorkflowFile } from "../../src/domain/workflow/definition.ts"
import { withoutSubject } from "../../src/domain/workspace/commit.ts"
import { detect } from "../../src/domain/workspace/detect.ts"
import { repoOn } from "../../src/domain/workspace/remote.ts"
import { partsOf } from "../../src/layers/agent/compound.ts"
import { classify } from "../../src/layers/agent/failures.ts"
import { readAddress } from "../../src/layers/tracker/confluence/address.ts"
import { jsonHook, jsonServer } from "../../src/programs/init/agents/entries.ts"
import { tomlServer } from "../../src/programs/init/agents/tomlServer.ts"
import { readFiles } from "../../ui/src/run/diffRows.ts"

const all =
  (...parsers) =>
  (text) =>
    parsers.map((parse) => parse(text))

const scanned = (path) => (text) => {
  const tree = { files: [path], texts: new Map([[path, text]]), dateOf: () => 0 }
  return [findings(tree, []), detect(tree)]
}

const committed = (subject, body) =>
  findings(
    { files: [], texts: new Map(), dateOf: () => 0 },
    parseLog(`\0/${"a".repeat(40)}\0${1}\0A\0${subject}\0${body}`)
  )

const recorded = (command, output) => {
  const activity = fromToolCall({ key: "", tool: "Bash", input: { command }, output, failed: false })
  return activity && cleanTurn(toTurn(activity, { agent: "claude", conversation: "", at: 0, fileOf: String }))
}

const edits = ({ add, remove }) => all(add, remove)
const wiki = { edition: "cloud", web: "https://wiki.invalid/wiki", settings: { url: "" } }

export const TEXT_PARSERS = {
  verdicts: [
    readVerdict,
    'For example, see.\n```json\n{"verdict": "pass", "findings": [{"severity": "minor", "line": "7", "description": "a \\" }"}]}\n```'
  ],
  hints: [readHint, '{"confidence": 0.9, "plan": "p", "blockers": []}'],
  digests: [readDigests, 'Here: [ {"id": "a", "summary": "s"} ]'],
  "a developer's answer": [
    all(disputesIn, withoutSubject),
    "- **Disputed:** `qa-1` — it is tested\n**Commit subject:** Fix it"
  ],
  patches: [
    all(readPatch, readFiles),
    'diff --git "a/a\\tb" "b/a\\tb"\nrename to "c\\303"\n@@ -1,2 +1,2 @@ f\n-a\n+b\n\\ No newline\n'
  ],
  edits: [(text) => describeEdit("a.ts", "one\n", text), "one\r\ntwo\n\n"],
  logs: [
    all(excerpt, errorLines, wordingOf),
    '"a.ts" \x1b[31mFAIL\x1b[0m a.ts:1:2\nTypeError: no\n  at f (/a/b.ts:1)\n1 failed'
  ],
  "agents' failures": [
    (message) => classify({ title: "", logIn: "" }, { message }, 0),
    "status 429: quota will reset after 1h2.5m, 3 s"
  ],
  "tickets and pages": [
    all(readReference, unquoted, (text) => readAddress(wiki, text)),
    '<"jira: https://jira.invalid/browse/AB-1?selectedIssue=AB-2">.',
    "a/b #7",
    "https://wiki.invalid/wiki/x/AbC_",
    "/wiki/display/A/B+%C3%A9"
  ],
  "a pull request's links": [
    (body) => [closedBy({ body, repo: "a/b", url: "" }), keysIn([body]), pullLinksIn([body], "git.invalid")],
    "<!-- x --> Fixes: a/b#1, closes https://git.invalid/a/b/issues/2 AB-12 https://git.invalid/a\\_b/c/pull/3"
  ],
  addresses: [
    all(parseAddress, (url) => [baseUrlFrom(url, "compatible"), repoOn("git.invalid", { urls: [url] })]),
    "[::1]:58077",
    "ssh://git@git.invalid:22/a/b.git/",
    "http://models.invalid/v1/"
  ],
  "times and durations": [
    all((text) => parseSince(text, 0), Schema.decodeUnknownOption(Milliseconds)),
    "2026-03-01T09:30:00.5+01:00",
    "Sun, 1st March 2026 at 9:30 pm GMT",
    "2 weeks ago",
    "1.5h 30 mins"
  ],
  "search terms": [all(queryTerms, indexable), 'parseHTTPDate src/a-b.ts "NOT" 缓存 x* café 1'],
  chunks: [
    (text) => entitiesOf(toChunk({ key: "", kind: "note", at: 0, text }, String)),
    "Fixed `parseDate` in src/a.ts, not snake_case or AB-1, because TypeError: x"
  ],
  "import lines": [(line) => readRecord(line, 0), '{"text": "a", "ref": 1, "at": "2026-03-01"}'],
  "chat commands": [parseCommand, "/guide <http://rick.invalid/runs/ab12> use tabs"],
  "shell commands": [
    all(partsOf, commandKey, isLookup, (command) => [swapsCode([command]), recorded(command, "")]),
    `cd "/a b" && git stash; echo 'a;b' $A_KEY > .env 2>&1 | tail -1`,
    "cd /a; cd ./ && rick memory"
  ],
  "a tool's output": [
    (output) => recorded("a | b", output),
    "<system-reminder>x</system-reminder>\x1b[1;2m\ndiff --git a/x b/x\n.env:A=1\n2 failed"
  ],
  secrets: [
    redact,
    "PASSWORD: 'abcd1' postgres://a:b@db.invalid/c Bearer abc= curl -u a:b sk-ant-x mysql -px",
    "-----BEGIN RSA PRIVATE KEY-----\n+abcdefghijklmnopq\\n"
  ],
  settings: [
    (text) => decodeYaml(SettingsFile, "", text),
    "gate: &g { ports: [1], memory: 2G, env: A }\ncopy: a # b\nchecks:\n  t: 'a'\nformats: { branch: '{ticket}' }\nconfine: *g\n"
  ],
  workflows: [
    (text) => decodeYaml(WorkflowFile, "", text),
    "id: a\nsteps:\n  b: &b\n    run: |\n      c\n  d: { <<: *b }\n"
  ],
  env: [(text) => decodeEnv("", text), `# a\nexport A = b#c # d\nE="f\\"\ng"\nH='$i'\nJ=“k”\n`],
  "agents' JSON settings": [
    all(edits(jsonServer(["s"], { command: "rick" })), edits(jsonHook("Stop", { command: "", timeout: 1 }))),
    '{ // a\n "s": { "rick": { "command": "rick", "args": ["mcp"] }, }, /* b */ "hooks": { "Stop": [{}] } }'
  ],
  "Codex's settings": [
    edits(tomlServer(["/dist/main.js", "mcp"])),
    `a = 1\n\n[mcp_servers.rick] # b\ncommand = "rick"\n# c\nargs = ['mcp']\n[d]\n`
  ],
  "commit subjects": [
    (subject) => committed(subject, ""),
    "[a] fix(b)!: AB-1 update c to v1.2 because d (#1)",
    'Revert "1.2"'
  ],
  "commit bodies": [
    (body) => committed("Fix it, use a instead of b", body),
    "This reverts commit a1.\nFixes #1\n@a\n\nWe chose it because *b*.\nSigned-off-by: c"
  ],
  documents: [
    all(scanned("README.md"), scanned("CONTRIBUTING.md"), scanned("docs/adr/0001-a.md")),
    "---\na: b\n---\n# Rules #\n<!-- a --><h2>B</h2>\n**Status:** accepted\n- [x] Never use [a](b), ![c](d) or `e <f>`_. _So_.\n\n```sh\nmake\n```\nG\n===\n"
  ],
  "notes in source": [scanned("a.ts"), "/* TODO(a): do b */\n// FIXME: c\n// and d\n"],
  "package.json": [scanned("package.json"), '{"name": "a", "packageManager": "pnpm@9", "scripts": {"test": "b && c"}}'],
  "pyproject.toml": [scanned("pyproject.toml"), '[project]\nname = "a"\ndependencies = ["pytest>=1"]\n[tool.ruff]\n'],
  "requirements.txt": [scanned("requirements.txt"), "# a\n\nb.c[d]>=1\ngit+https://e\n"],
  "Cargo.toml": [scanned("Cargo.toml"), '[package]\nname = "a"\n[dependencies]\nb = { version = "1" }\n'],
  "go.mod": [scanned("go.mod"), "module a/b\ngo 1.22\nrequire (\n\tc.d/e/v5 v5.1.0\n)\n"],
  Makefile: [scanned("Makefile"), "A := b\nlint test: c ## d\n\te\n"]
}
