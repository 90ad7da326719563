/** Whether each database is whole, and of a version that this Rick opens. They are only read, also while in use. */
import * as SqliteClient from "@effect/sql-sqlite-node/SqliteClient"
import { Effect, Schema } from "effect"
import * as Reactivity from "effect/reactivity/Reactivity"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import { existsSync, statSync } from "node:fs"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { MEMORY_DIRECTORY } from "../../domain/capture/turn.ts"
import { causeAndFix, type Diagnosis, failed, ok, unused, warning } from "../../domain/diagnosis.ts"
import { LOCAL, ProviderChoice } from "../../domain/memory/provider.ts"
import { headline } from "../../domain/text.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Processes, SpawnFailed } from "../../services/system/Processes.ts"
import { consentKey, DATABASE } from "../memory/ProjectMemories.ts"
import { MEMORY } from "../memory/tables.ts"
import { type Format, outstandingIn } from "../store/migrate.ts"
import { EVENT_STORE } from "../store/migrations.ts"
import { checkProvider } from "./credentials.ts"

interface Database {
  readonly name: string
  readonly file: string
  readonly format: Format
  /** For one that is damaged. */
  readonly fix: string
}

const PATIENCE = "20 seconds"

const QUICK_CHECK = `try {
  const db = new (require("node:sqlite").DatabaseSync)(process.argv[1], { readOnly: true, timeout: 2000 })
  console.log(db.prepare("PRAGMA quick_check(1)").get().quick_check)
} catch ({ message }) {
  console.log(message)
}`

/** SQLite blocks its thread while it reads the whole file, so only a process of its own can be cut short. */
const quickCheck = (filename: string): Effect.Effect<string, SpawnFailed, Processes> =>
  Processes.use((processes) =>
    processes.run({ command: process.execPath, args: ["-e", QUICK_CHECK, filename], cwd: "/", env: {} })
  ).pipe(
    Effect.flatMap(({ code, stderr, stdout }) =>
      code === 0
        ? Effect.succeed(stdout.trim())
        : new SpawnFailed({ message: `The check did not finish (${headline(stderr, 200) || code}). Try again.` })
    )
  )

/** `more` looks further into one that is whole and up to date. */
const examine = <R>(
  { file, fix, format, name }: Database,
  more: (sql: SqlClient) => Effect.Effect<ReadonlyArray<Diagnosis>, SqlError, R>
): Effect.Effect<ReadonlyArray<Diagnosis>, SpawnFailed, R | Processes> =>
  Effect.gen(function* () {
    if (!statSync(file).isFile()) return [failed(name, `${file} is not a file.`, "Move it away.")]
    // Even a reader would make side files, and leave them. Where there are none, nobody is writing.
    const filename = existsSync(`${file}-wal`) ? file : `${pathToFileURL(file).href}?immutable=1`
    const sql = yield* SqliteClient.make({ filename, readonly: true, disableWAL: true, busyTimeout: "2 seconds" })
    const isBehind = (yield* outstandingIn(sql, file, format)).length > 0
    const verdict = yield* Effect.timeoutOption(quickCheck(filename), PATIENCE)
    if (verdict._tag === "None")
      return [
        warning(
          name,
          `${file} opens, but could not be read through in ${PATIENCE}.`,
          `For the whole check, run \`sqlite3 '${file}' 'PRAGMA quick_check'\`.`
        )
      ]
    if (verdict.value !== "ok")
      return [failed(name, `${file} is damaged (${headline(verdict.value.replaceAll("\n", " "), 200)}).`, fix)]
    return isBehind
      ? [ok(name, `${file} is whole, and is upgraded at its next use`)]
      : [ok(name, `${file} is whole, in format ${format.migrations.length}`), ...(yield* more(sql))]
  }).pipe(
    Effect.scoped,
    Effect.provide(Reactivity.layer),
    Effect.catchTags({
      StoreFailed: ({ message }) => Effect.succeed([failed(name, ...causeAndFix(message))]),
      SqlError: ({ message, reason }) =>
        Effect.succeed([
          failed(
            name,
            `${file} cannot be read (${reason.cause instanceof Error ? reason.cause.message : message}).`,
            fix
          )
        ])
    })
  )

export const checkEventStore = Effect.gen(function* () {
  const [name, file] = ["run database", join((yield* Environment).home, "rick.db")]
  if (!existsSync(file)) return [unused(name, `There is no ${file} yet`)]
  const fix = "Run `rick stop`, then restore the file from a backup, or move it away to start with no runs."
  return yield* examine({ name, file, format: EVENT_STORE, fix }, () => Effect.succeed([]))
})

const decodeChoice = Schema.decodeSync(Schema.fromJsonString(ProviderChoice))

export const checkMemory = Effect.fnUntraced(function* (root: string | undefined) {
  const name = "memory database"
  if (root === undefined) return [unused(name, "This directory is in no project")]
  const directory = join(root, MEMORY_DIRECTORY)
  const file = join(directory, DATABASE)
  if (!existsSync(file)) return [unused(name, "This project has no memory yet")]
  const fix = "Restore the file from a backup, or move it away and run `rick init`."
  return yield* examine(
    { name, file, format: MEMORY, fix },
    Effect.fnUntraced(function* (sql) {
      const key = yield* Effect.orElseSucceed(
        Effect.try(() => consentKey({ directory, root, checkout: root })),
        () => ""
      )
      const [row] = yield* sql<{ value: string }>`SELECT value FROM settings WHERE key = ${key}`
      return yield* checkProvider(row ? decodeChoice(row.value) : LOCAL)
    })
  )
})
