/**
 * `dist/hook.cjs AGENT`, which agents run on every event. It is CommonJS, because that starts faster than a module.
 * Compiling the redaction rules takes as long as all the rest, and Node keeps no compiled code before version 22.
 */
import { existsSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs"
import { Script } from "node:vm"
import type * as Hook from "./programs/hook/runHook.ts"

const bundle = `${import.meta.dirname}/chunks/runHook.cjs`
const compiled = `${bundle}.${statSync(bundle).mtimeMs}-${process.version}-${process.arch}.cache`

const script = new Script(`(exports, require) => {${readFileSync(bundle, "utf8")}\nreturn exports}`, {
  filename: bundle,
  cachedData: existsSync(compiled) ? readFileSync(compiled) : undefined
})
const { runHook }: typeof Hook = script.runInThisContext()({}, require)

void runHook(process.argv[2], `${import.meta.dirname}/main.js`).then(() => {
  if (script.cachedDataRejected === false) return
  try {
    writeFileSync(`${compiled}.${process.pid}`, script.createCachedData())
    renameSync(`${compiled}.${process.pid}`, compiled)
  } catch {
    // In a read-only installation, the hook compiles each time.
  }
})
