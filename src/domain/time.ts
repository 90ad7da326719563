/** A time as people and programs write it. 01/03/2026 could be either of two days, so it is not one. */

const MONTHS = "january february march april may june july august september october november december".split(" ")

const DATES = [
  /^(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)(?!\d)/,
  /^(?<year>(?:19|20)\d\d)(?<month>\d\d)(?<day>\d\d)(?!\d)/,
  /^(?:[a-z]+,? )?(?<day>\d\d?)(?:st|nd|rd|th|\.)?[ -](?<month>[a-z]{3,})\.?,?[ -](?<year>\d{4})(?!\d)/,
  /^(?:[a-z]+,? )?(?<month>[a-z]{3,})\.? (?<day>\d\d?)(?:st|nd|rd|th)?,? (?<year>\d{4})(?!\d)/
]
const CLOCK =
  /^(?:(?:t|,? (?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?: ?([ap])m)?)? ?(?:z|utc|gmt)?([+-]\d\d(?::?\d\d)?)?$/
/** Seconds or milliseconds. Twelve digits are more likely 202603010930. */
const EPOCH = /^(?:\d{9,10}|\d{13})(?:\.\d+)?$/

const pad = (part: string | number): string => String(part).padStart(2, "0")

/** In UTC, unless it names an offset. */
export const parseTime = (value: string | number): number | undefined => {
  const text = String(value).trim().toLowerCase().replace(/\s+/g, " ")
  if (EPOCH.test(text)) return Math.round(Number(text) * (Number(text) < 1e11 ? 1000 : 1))
  const found = DATES.map((pattern) => pattern.exec(text)).find((match) => match !== null)
  const clock = found && CLOCK.exec(text.slice(found[0].length))
  if (!clock) return undefined
  const { day = "", month = "", year } = found.groups ?? {}
  const [, hour = "0", minute = "00", second = "00", fraction = "0", half, zone = "+00"] = clock
  if (half !== undefined && Number(hour) > 12) return undefined
  const date = `${year}-${pad(Number(month) || MONTHS.findIndex((name) => name.startsWith(month)) + 1)}-${pad(day)}`
  const hours = half === undefined ? hour : (Number(hour) % 12) + (half === "p" ? 12 : 0)
  const offset = zone.replace(":", "").padEnd(5, "0").replace(/\d\d$/, ":$&")
  const time = Date.parse(`${date}T${pad(hours)}:${minute}:${second}.${fraction}${offset}`)
  // The parser would take February 30 for a day in March.
  return Number.isNaN(time) || !new Date(date).toISOString().startsWith(date) ? undefined : time
}

const HOURS: Readonly<Record<string, number>> = { h: 1, d: 24, w: 168 }

/** A date, a time, or an age such as `30d` or `2 weeks ago`. */
export const parseSince = (text: string, now: number): number | undefined => {
  const [, amount, unit] = /^(\d+) *(h|hours?|d|days?|w|weeks?)(?: ago)?$/.exec(text.trim().toLowerCase()) ?? []
  const hours = HOURS[unit?.[0] ?? ""]
  return hours === undefined ? parseTime(text) : now - Number(amount) * hours * 3_600_000
}

export const badTime = (name: string, value: unknown): string =>
  `${name} is ${JSON.stringify(value)}, which is not a time with the year first, such as 2026-03-01T09:30:00Z`
