/** Keeps an oversized message from the SDK's stdio transport, which would stop reading for good. */
import { Transform } from "node:stream"
import { LIMITS, pastLimit } from "../../domain/limits.ts"

const NEWLINE = 10
/** Clients write a request's id before its parameters or after them, so the two ends of the line are enough. */
const END_BYTES = 512
const ID_FIRST = /^\s*\{[^{]*?"id"\s*:\s*(?:(-?\d+)|"([^"\\]*)")/
const ID_LAST = /"id"\s*:\s*(?:(-?\d+)|"([^"\\]*)")[^{}]*\}\s*$/

const refusal = (head: Buffer, tail: Buffer): string => {
  const [, number, name = null] = ID_FIRST.exec(head.toString()) ?? ID_LAST.exec(tail.toString()) ?? []
  const error = { code: -32_600, message: pastLimit("The message", LIMITS.request) }
  return `${JSON.stringify({ jsonrpc: "2.0", id: number === undefined ? name : Number(number), error })}\n`
}

/** Passes on whole lines. One that is past the limit is not kept, and `answer` gets the line that refuses it. */
export const shortLines = (answer: (line: string) => void): Transform => {
  let parts: Array<Buffer> = []
  let length = 0
  let tail = Buffer.alloc(0)
  return new Transform({
    transform(chunk: Buffer, _, done) {
      for (let start = 0; start < chunk.length;) {
        const newline = chunk.indexOf(NEWLINE, start)
        const part = chunk.subarray(start, newline < 0 ? undefined : newline + 1)
        start += part.length
        if (length <= LIMITS.request.most) parts.push(part)
        length += part.length
        tail = Buffer.concat([tail, part.subarray(-END_BYTES)]).subarray(-END_BYTES)
        if (newline < 0) break
        if (length - 1 <= LIMITS.request.most) this.push(Buffer.concat(parts))
        else answer(refusal(Buffer.concat(parts, END_BYTES), tail))
        parts = []
        length = 0
      }
      done()
    }
  })
}
