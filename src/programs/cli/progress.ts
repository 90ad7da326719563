/** A progress bar on stderr. On a terminal it is redrawn; elsewhere it prints a line at each tenth, for long jobs only. */
import { Clock, Effect, Stream } from "effect"
import { duration } from "../../domain/text.ts"
import { canRedraw } from "./format.ts"

const WIDTH = 30
const WORTH_SHOWING_MS = 2000

export const withProgress = <A extends { readonly done: number; readonly total: number }, E, R>(
  label: string,
  stream: Stream.Stream<A, E, R>
): Stream.Stream<A, E, R> =>
  Stream.unwrap(
    Effect.map(Clock.currentTimeMillis, (began) => {
      const { stderr } = process
      let tenths = 0
      const draw = ({ done, total }: A, now: number): void => {
        const share = total === 0 ? 1 : done / total
        const left = done > 0 && done < total ? `, ${duration(((now - began) * (total - done)) / done)} left` : ""
        const filled = Math.round(share * WIDTH)
        if (canRedraw())
          stderr.write(`\r\x1b[K${label} ${"█".repeat(filled)}${"░".repeat(WIDTH - filled)} ${done}/${total}${left}`)
        else if (Math.floor(share * 10) > tenths && now - began > WORTH_SHOWING_MS)
          stderr.write(`${label} ${done}/${total}${left}\n`)
        tenths = Math.floor(share * 10)
      }
      return stream.pipe(
        Stream.tap((progress) => Effect.map(Clock.currentTimeMillis, (now) => draw(progress, now))),
        Stream.ensuring(Effect.sync(() => canRedraw() && stderr.write("\r\x1b[K")))
      )
    })
  )
