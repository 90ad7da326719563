import { Effect } from "effect"
import { Refused } from "../errors.ts"

/** The same key or number on another site is another thing. `url` is that of the one which was found. */
export const checkSite = (
  { host }: { readonly host?: string },
  url: string,
  setting: string
): Effect.Effect<void, Refused> => {
  const ours = URL.parse(url)?.host
  return host === undefined || host.replace(/^www\./, "") === ours
    ? Effect.void
    : new Refused({ message: `That URL is on ${host}, and Rick is set up for ${ours}. Correct ${setting}.` })
}
