/** Figures and times, as the UI writes them. */
import { createSubscriber } from "svelte/reactivity"

const everySecond = createSubscriber((update) => {
  const timer = setInterval(update, 1000)
  return () => clearInterval(timer)
})

/** The time. Whatever shows it is brought up to date each second. */
export const now = (): number => {
  everySecond()
  return Date.now()
}

export const ago = (millis: number): string => {
  const minutes = Math.floor(millis / 60_000)
  if (minutes < 1) return "just now"
  if (minutes < 60) return `${minutes}m ago`
  return minutes < 1440 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / 1440)}d ago`
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 })

export const compact = (count: number): string => COMPACT.format(count)

export const dollars = (usd: number | null): string => (usd === null ? "–" : `$${usd.toFixed(2)}`)

export const baseName = (path: string): string => path.split("/").findLast(Boolean) ?? path
