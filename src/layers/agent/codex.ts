/** Codex, through `codex exec`. Its own sandbox confines it, in the place of a list of commands. */
import { Effect, FileSystem, Option, type PlatformError, Schema, Stream } from "effect"
import { rmdir } from "node:fs/promises"
import { join } from "node:path"
import { matching, type Variables } from "../../domain/settings/variables.ts"
import type { AgentRequest } from "../../services/agent/Backends.ts"
import type { KnownCli } from "./agentCli.ts"
import { codexDecoder, Tokens } from "./codexEvents.ts"
import { maybe } from "./fields.ts"

const NOTHING: Tokens = { input_tokens: 0, output_tokens: 0 }

/** The sandbox makes these to mount over, and leaves them behind when it is cut short. */
const MOUNT_POINTS = [".agents", ".aws", ".codex"]

const SANDBOX_NOTE =
  "Your sandbox may refuse sockets and child processes' pipes with EPERM. That is no fault of the project, so do not change it to suit: its checks are run again afterwards, outside your sandbox."

const decodeRecord = Schema.decodeUnknownOption(
  Schema.fromJsonString(
    Schema.Struct({
      payload: Schema.Struct({
        type: Schema.Literals(["token_count", "task_complete"]),
        info: maybe(Schema.Struct({ total_token_usage: Tokens })),
        error: Schema.optional(Schema.Unknown)
      })
    })
  )
)

/** The total at the last turn that succeeded. Turns that failed or were cut short reported nothing, and count now. */
const countedIn = Effect.fnUntraced(function* (
  conversation: string,
  env: Variables
): Effect.fn.Return<Tokens | undefined, PlatformError.PlatformError, FileSystem.FileSystem> {
  const fs = yield* FileSystem.FileSystem
  const sessions = join(env.CODEX_HOME || join(env.HOME ?? "", ".codex"), "sessions")
  const names = (yield* fs.exists(sessions)) ? yield* fs.readDirectory(sessions, { recursive: true }) : []
  const name = names.find((each) => each.endsWith(`${conversation}.jsonl`))
  if (name === undefined) return undefined
  let total = NOTHING
  let counted = NOTHING
  yield* fs.stream(join(sessions, name)).pipe(
    Stream.decodeText(),
    Stream.splitLines,
    Stream.runForEach((line) =>
      Effect.sync(() => {
        const record = Option.getOrUndefined(decodeRecord(line))?.payload
        total = record?.info?.total_token_usage ?? total
        if (record?.type === "task_complete" && !record.error) counted = total
      })
    )
  )
  return counted
})

const argsFor = ({ access, conversation, cwd, model }: AgentRequest): ReadonlyArray<string> => [
  // A rule that allows a command runs it outside the sandbox.
  ...["exec", "--json", "--skip-git-repo-check", "--ignore-rules"],
  `--sandbox=${access === "read" ? "read-only" : "workspace-write"}`,
  ...[
    'approval_policy="never"',
    'web_search="disabled"',
    "notify=[]",
    // A worktree inherits the trust of the user's checkout, and with it Codex would load the tree's own settings.
    `projects={${JSON.stringify(cwd)}={trust_level="untrusted"}}`,
    // Unlike `--disable`, this form is accepted by a release that does not know the feature.
    ...["hooks", "plugins", "apps", "unbounded_connection_retries"].map((feature) => `features.${feature}=false`)
  ].map((setting) => `--config=${setting}`),
  ...(model === undefined ? [] : [`--model=${model}`]),
  ...(conversation === undefined ? [] : ["resume", conversation]),
  "-"
]

export const codex: KnownCli = {
  name: "codex",
  binVariable: "RICK_CODEX_BIN",
  install: "`npm install -g @openai/codex`",
  reportsProgress: true,
  // The other CODEX_ variables describe a Codex that started Rick.
  variables: (all) =>
    matching(
      all,
      /^(OPENAI_|CODEX_(HOME|SQLITE_HOME|API_KEY|ACCESS_TOKEN|CA_CERTIFICATE|OSS_\w+)$|DBUS_SESSION_BUS_ADDRESS$)/
    ),
  launch: Effect.fnUntraced(function* (request, env) {
    const { access, conversation, cwd, prompt } = request
    const decoder = codexDecoder(conversation === undefined ? NOTHING : yield* countedIn(conversation, env))
    if (access === "read") return { args: argsFor(request), decoder }
    // `rmdir` fails on whatever is missing or holds something, which is what should happen.
    yield* Effect.addFinalizer(() =>
      Effect.promise(() => Promise.allSettled(MOUNT_POINTS.map((name) => rmdir(join(cwd, name)))))
    )
    return { args: argsFor(request), stdin: `${prompt}\n\n${SANDBOX_NOTE}`, decoder }
  }),
  forgot: ({ message }) => /no rollout found|thread not found/i.test(message)
}
