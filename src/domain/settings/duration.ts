/** A duration as people write it. */
import { Schema, SchemaTransformation } from "effect"

const UNITS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 }
const DURATION =
  /^(?=.*[1-9])(\d+(?:\.\d+)?) ?(ms|s(?=(?:ec|econds?)?$)|m(?=(?:in|inutes?)?$)|h(?=(?:ours?)?$))[a-z]*$/i
const expected = "a duration such as 90s, 30m or 2h"

export const Milliseconds = Schema.String.annotate({ expected })
  .check(Schema.isPattern(DURATION, { expected }))
  .pipe(
    Schema.decodeTo(
      Schema.Finite,
      SchemaTransformation.transform({
        decode: (text) => {
          const [, amount, unit = ""] = DURATION.exec(text) ?? []
          return Number(amount) * (UNITS[unit.toLowerCase()] ?? 1)
        },
        encode: (millis) => `${millis}ms`
      })
    )
  )
