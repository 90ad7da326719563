/** A colour for each kind of memory, readable on both themes. Kinds that are alike share a hue. */
import type { Kind } from "../../../src/domain/memory/chunk.ts"

const COLOURS: Readonly<Record<Kind | "concept", string>> = {
  episode: "#5b8def",
  summary: "#3566c4",
  note: "#3bb2d0",
  decision: "#9a6cf0",
  learning: "#3cb179",
  lesson: "#8ab32f",
  issue: "#e5534b",
  insight: "#e062b0",
  run: "#1f9e96",
  overview: "#b08a5a",
  doc: "#d4a72c",
  commit: "#8a92a6",
  todo: "#ec8437",
  concept: "#6b7080"
}

const BY_NAME = new Map(Object.entries(COLOURS))

export const colourOf = (kind: string): string => BY_NAME.get(kind) ?? COLOURS.concept
