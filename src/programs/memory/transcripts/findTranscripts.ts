/** Finds the transcripts that the agents have kept of a project. opencode's are in its database, and need exporting. */
import { Effect, FileSystem, Option, Schema, Stream } from "effect"
import { dirname, join } from "node:path"
import { Environment } from "../../../services/system/Environment.ts"
import { locateProject, within } from "../../hook/project.ts"

const CWD = /"cwd":("(?:\\.|[^"\\])*")/
const parseString = Schema.decodeUnknownOption(Schema.fromJsonString(Schema.String))

/** What cannot be read is not offered. */
export const findTranscripts: (
  root: string
) => Effect.Effect<ReadonlyArray<string>, never, Environment | FileSystem.FileSystem> = Effect.fnUntraced(
  function* (root) {
    const fs = yield* FileSystem.FileSystem
    const { home, userHome, variables } = yield* Environment

    /** Directories' names lose too much of a path to tell `app-2` from `app/2`, so the records have to say. */
    const recordedCwd = (path: string): Effect.Effect<Option.Option<string>, unknown> =>
      fs.stream(path, { chunkSize: 16_384 }).pipe(
        Stream.decodeText,
        Stream.splitLines,
        Stream.take(50),
        Stream.map((line) => parseString(CWD.exec(line)?.[1])),
        Stream.filter(Option.isSome),
        Stream.runHead,
        Effect.map(Option.flatten)
      )

    const geminiCwd = (path: string): Effect.Effect<Option.Option<string>, unknown> =>
      Effect.map(fs.readFileString(join(dirname(path), "..", ".project_root")), (text) => Option.some(text.trim()))

    /** The agents that Rick runs work in worktrees under its home. Their conversations are not the user's. */
    const isOurs = (cwd: string): boolean =>
      within(home, cwd) === undefined && (locateProject(cwd)?.root ?? (within(root, cwd) && root)) === root

    const places = [
      {
        directory: join(variables.CLAUDE_CONFIG_DIR || join(userHome, ".claude"), "projects"),
        name: /^[^/\\]+[/\\][^/\\]+\.jsonl$/,
        cwdOf: recordedCwd
      },
      {
        directory: join(variables.CODEX_HOME || join(userHome, ".codex"), "sessions"),
        name: /rollout-.*\.jsonl$/,
        cwdOf: recordedCwd
      },
      {
        directory: join(variables.GEMINI_CLI_HOME || userHome, ".gemini", "tmp"),
        name: /[/\\]chats[/\\]session-[^/\\]*\.jsonl?$/,
        cwdOf: geminiCwd
      }
    ]

    const found = yield* Effect.forEach(
      places,
      Effect.fnUntraced(function* ({ cwdOf, directory, name }) {
        const names = yield* Effect.orElseSucceed(fs.readDirectory(directory, { recursive: true }), () => [])
        const paths = names.filter((file) => name.test(file)).map((file) => join(directory, file))
        const belongs = (path: string): Effect.Effect<boolean> =>
          cwdOf(path).pipe(
            Effect.flatMap((cwd) => Effect.try(() => Option.exists(cwd, isOurs))),
            Effect.orElseSucceed(() => false)
          )
        return yield* Effect.filter(paths.toSorted(), belongs, { concurrency: 8 })
      })
    )
    return found.flat()
  }
)
