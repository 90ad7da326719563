/** A duration as people write it. */
import { Schema, SchemaTransformation } from "effect"

const UNITS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }
const PART =
  /(\d{1,12}(?:\.\d+)?) ?(?:(ms)|(s)(?:ec(?:ond)?s?)?|(m)(?:in(?:ute)?s?)?|(h)(?:(?:ou)?rs?)?|(d)(?:ays?)?) ?/gi
const DURATION = new RegExp(`^(?=.*[1-9])(?:${PART.source})+$`, "i")
const expected = "a duration such as 90s, 30m or 1h30m"

export const Milliseconds = Schema.String.annotate({ expected, title: "duration" })
  .check(Schema.isPattern(DURATION, { expected }))
  .pipe(
    Schema.decodeTo(
      Schema.Finite,
      SchemaTransformation.transform({
        decode: (text) =>
          [...text.toLowerCase().matchAll(PART)].reduce(
            (sum, [, amount, ...unit]) => sum + Number(amount) * (UNITS[unit.join("")] ?? 1),
            0
          ),
        encode: (millis) => `${millis}ms`
      })
    )
  )
