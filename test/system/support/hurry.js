// Preloaded into a server: once $HOME/hurry exists, each of its 30-second sleeps moves the clock on and adds a byte to that file.
import { appendFileSync, existsSync } from "node:fs"
import { join } from "node:path"

const IDLE_CHECK_MS = 30_000
const file = join(process.env.HOME, "hurry")
const [now, wait] = [Date.now, setTimeout]
let skipped = 0

const tick = (act) => () => {
  if (existsSync(file)) {
    skipped += IDLE_CHECK_MS
    appendFileSync(file, ".")
  }
  act()
}

Date.now = () => now() + skipped
globalThis.setTimeout = (act, ms, ...rest) => (ms === IDLE_CHECK_MS ? wait(tick(act), 10) : wait(act, ms, ...rest))
