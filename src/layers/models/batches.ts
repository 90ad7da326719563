/**
 * Fitting texts to a provider's limits without its tokenizer. A token is at least one byte of UTF-8, so counting bytes
 * holds for CJK, code and base64 alike, where a guess from characters does not.
 */
import { Buffer } from "node:buffer"
import type { Limits } from "./providers.ts"

/** Room for the marks that a tokenizer puts around a text. */
const SPECIAL_TOKENS = 8

export const tokensAtMost = (text: string): number => Buffer.byteLength(text) + SPECIAL_TOKENS

/** The start of `text`, ending on a whole character. */
export const cutTo = (text: string, tokens: number): string => {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(tokens - SPECIAL_TOKENS))
  return text.slice(0, read).toWellFormed()
}

/** Cuts each text and groups them, in order, into calls. */
export const batchesOf = (texts: ReadonlyArray<string>, limits: Limits): ReadonlyArray<ReadonlyArray<string>> => {
  const batches: Array<Array<string>> = []
  let room = 0
  for (const whole of texts) {
    const text = cutTo(whole, limits.tokensEach)
    const tokens = tokensAtMost(text)
    const last = batches.at(-1)
    if (last !== undefined && last.length < limits.inputs && tokens <= room) {
      last.push(text)
      room -= tokens
    } else {
      batches.push([text])
      room = limits.tokensPerCall - tokens
    }
  }
  return batches
}
