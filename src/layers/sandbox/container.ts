/** `sandbox: container`: Podman or Docker, with the user's image. */
import { Effect, FileSystem } from "effect"
import { randomUUID } from "node:crypto"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { DEFAULT_MEMORY } from "../../domain/settings/sandbox.ts"
import { BASIC, matching, named, type Variables } from "../../domain/settings/variables.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Processes, type Program } from "../../services/system/Processes.ts"
import { isWithin, type Policy } from "./policy.ts"
import { located, policyOf, type Runner } from "./runner.ts"

/** How a client finds its engine and its images. */
const CLIENT = /^(PATH|TMPDIR|XDG_\w+|DOCKER_\w+|CONTAINERS?_\w+|DBUS_SESSION_BUS_ADDRESS|SSH_AUTH_SOCK)$/

/** Docker fills these in from its own settings, passwords included, unless they are given. */
const PROXIES = ["http", "https", "ftp", "all"].flatMap((name) => [`${name}_proxy`, `${name.toUpperCase()}_PROXY`])

/** As process 1, a shell reaps orphans and leaves the check its usual signals. */
const INIT = '/bin/sh -c "$1"; exit $?'

const client = Effect.fnUntraced(function* (engine: string, args: ReadonlyArray<string>, more: Variables = {}) {
  const env = { ...matching((yield* Environment).variables, BASIC, CLIENT), ...more }
  return { command: engine, args, cwd: "/", env } satisfies Program
})

const ask = Effect.fnUntraced(function* (engine: string, args: ReadonlyArray<string>, more?: Variables) {
  const { code, stderr, stdout } = yield* (yield* Processes).run(yield* client(engine, args, more))
  return code === 0 ? stdout.trim() : yield* Effect.fail({ message: stderr.trim() || `${engine} exited with ${code}` })
})

/** A container outlives its client, so each has a file here, which has its name and holds its engine's path. */
const records = Environment.useSync(({ home }) => join(home, "containers"))

const remove = Effect.fnUntraced(
  function* (name: string) {
    const fs = yield* FileSystem.FileSystem
    const record = join(yield* records, name)
    yield* ask(yield* fs.readFileString(record), ["rm", "--force", "--volumes", name]).pipe(
      Effect.catch((error) => (/no such container/i.test(error.message) ? Effect.void : Effect.fail(error)))
    )
    yield* fs.remove(record, { force: true })
  },
  Effect.timeout("20 seconds"),
  (effect, name) =>
    Effect.catch(effect, ({ message }) =>
      Effect.logWarning(`Cannot remove the container ${name}, and will try again at the next start: ${message}`)
    )
)

/** Removes the containers of a Rick that was killed. Their names hold its process id. */
export const removeOrphans = Effect.gen(function* () {
  const names = yield* Effect.orElseSucceed((yield* FileSystem.FileSystem).readDirectory(yield* records), () => [])
  const isOrphan = (name: string): Effect.Effect<boolean> =>
    Effect.isFailure(Effect.try(() => process.kill(Number(name.split("-")[1]), 0)))
  yield* Effect.forEach(yield* Effect.filter(names, isOrphan), remove, { concurrency: "unbounded" })
})

const mounts = ({ readable, writable }: Policy, cwd: string): ReadonlyArray<string> => {
  // Git runs in this worktree afterwards, outside the container, so a check must not be able to point it elsewhere.
  const paths = new Set([...readable, ...writable, ...[join(cwd, ".git")].filter(existsSync)])
  return [...paths].map((path) => {
    const fields = [`source=${path}`, `target=${path}`].map((field) => `"${field.replaceAll('"', '""')}"`)
    return `--mount=type=bind,${fields.join()}${writable.includes(path) ? "" : ",readonly"}`
  })
}

/** A container gets a granted directory whole, so nothing that is hidden may lie inside one. */
const exposure = ({ hidden, readable, writable }: Policy): string | undefined =>
  [...readable, ...writable].flatMap((path) =>
    hidden
      .filter((place) => place !== path && isWithin(place, path))
      .map((place) => `A container cannot be granted ${path} without ${place}, which is private`)
  )[0]

/** The options under which the files that a check writes belong to the user. */
const asUser = Effect.fnUntraced(function* (engine: string) {
  const user = `--user=${process.getuid?.()}:${process.getgid?.()}`
  // The command `docker` may be Podman under another name.
  if (/podman/i.test(yield* ask(engine, ["--version"])))
    return process.getuid?.() === 0 ? [user] : [user, "--userns=keep-id"]
  return /rootless/.test(yield* ask(engine, ["info", "--format={{.SecurityOptions}}"])) ? ["--user=0:0"] : [user]
})

export const container: Runner = {
  run: Effect.fnUntraced(function* ({ check, program }, onLine) {
    const { container: { engine: chosen, image } = {}, gate, path } = check.settings
    if (image === undefined) return yield* Effect.fail({ message: "no image is set" })
    const engine = yield* chosen
      ? located(chosen, path)
      : Effect.catch(located("podman", path), () => located("docker", path))
    const environment = yield* Environment
    const fs = yield* FileSystem.FileSystem
    // Programs come from the image. Package caches are still shown, because setup has filled them.
    const policy = yield* policyOf({ ...check, settings: { ...check.settings, path: "" } }, environment)
    const exposed = exposure(policy)
    if (exposed) return yield* Effect.fail({ message: `${exposed}. Narrow \`gate.read\` and \`gate.write\`.` })
    const variables = named(program.env, ["CI", "NO_COLOR", ...gate.env])
    const memory = `${gate.memory ?? DEFAULT_MEMORY}m`
    const name = `rick-${process.pid}-${randomUUID()}`
    const options = [
      ...[`--name=${name}`, "--pull=never", "--network=none", "--read-only", "--stop-timeout=0", "--log-driver=none"],
      ...["--cap-drop=ALL", "--security-opt=no-new-privileges", "--security-opt=label=disable"],
      ...[`--memory=${memory}`, `--memory-swap=${memory}`, ...(yield* asUser(engine))],
      ...["/tmp", environment.userHome].map((directory) => `--tmpfs=${directory}:exec,mode=1777`),
      ...mounts(policy, program.cwd),
      ...PROXIES.filter((proxy) => !(proxy in variables)).map((proxy) => `--env=${proxy}=`),
      // A name alone takes its value from the client's environment, which keeps it out of the list of processes.
      ...[`HOME=${environment.userHome}`, ...Object.keys(variables)].map((variable) => `--env=${variable}`),
      ...[`--workdir=${program.cwd}`, "--entrypoint=/bin/sh"]
    ]

    yield* fs.makeDirectory(yield* records, { recursive: true, mode: 0o700 })
    yield* Effect.acquireRelease(fs.writeFileString(join(yield* records, name), engine), () => remove(name))
    yield* ask(engine, ["create", ...options, image, "-c", INIT, "sh", check.command], variables)
    let last = ""
    yield* (yield* Processes).stream(yield* client(engine, ["start", "--attach", name]), (line, from) =>
      onLine((last = line), from)
    )
    // The client's exit code does not tell the check's failure from its own.
    const state = yield* ask(engine, ["inspect", "--format={{.State.Status}} {{.State.ExitCode}}", name])
    const code = /^(?:exited|stopped) (\d+)$/.exec(state)?.[1]
    return code ? Number(code) : yield* Effect.fail({ message: `The container did not run to its end: ${last}` })
  }),
  fix: (reason) =>
    /no image is set/.test(reason)
      ? "Name one that has the project's tools, as in `container: { image: node:24 }`"
      : /not installed/.test(reason)
        ? "Install Podman (`sudo apt-get install podman`) or Docker, and check `container.engine`"
        : /cannot be granted/.test(reason)
          ? "Grant only the directories inside it that checks need"
          : /image not known|no such image/i.test(reason)
            ? "Rick never pulls an image: get it with `podman pull` or `docker pull`, or build it"
            : "Check that the engine is running, and that `podman run IMAGE sh -c true`, or the same with `docker`, works for you"
}
