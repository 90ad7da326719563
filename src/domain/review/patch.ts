/** Reads git's patch format. */

export interface PatchedFile {
  /** Its new name, or the old one if it was deleted. */
  readonly path: string
  /** The lines that were added or removed. */
  readonly changed: ReadonlyArray<string>
  /** The first and last line of each hunk, in the new file. */
  readonly hunks: ReadonlyArray<readonly [number, number]>
}

const ESCAPES: Readonly<Record<string, string>> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" }

/** With `core.quotePath` off, only ASCII characters are escaped. */
const unquote = (name: string): string =>
  name.startsWith('"')
    ? name
        .slice(1, -1)
        .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
          code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code)
        )
    : name

/** Unless the file was renamed, the first line holds the same name twice, which is how one with spaces is told apart. */
const pathIn = ([names = "", ...header]: ReadonlyArray<string>): string => {
  const renamed = header.find((line) => line.startsWith("rename to "))
  return renamed ? unquote(renamed.slice("rename to ".length)) : unquote(names.slice((names.length + 1) / 2)).slice(2)
}

/** Each file's part of a patch. A hunk's text starts after its first `@@ `. */
export const sectionsOf = (
  patch: string
): ReadonlyArray<{ readonly path: string; readonly header: string; readonly hunks: ReadonlyArray<string> }> =>
  `\n${patch}`
    .split("\ndiff --git ")
    .slice(1)
    .map((section) => {
      const [header = "", ...hunks] = section.split("\n@@ ")
      return { path: pathIn(header.split("\n")), header, hunks }
    })

export const readPatch = (patch: string): ReadonlyArray<PatchedFile> =>
  sectionsOf(patch).map(({ hunks, path }) => {
    return {
      path,
      changed: hunks.flatMap((hunk) =>
        hunk
          .split("\n")
          .slice(1)
          .flatMap((line) => (/^[+-]/.test(line) ? [line.slice(1)] : []))
      ),
      hunks: hunks.flatMap((hunk) => {
        const [, first = "0", count = "1"] = /\+(\d+)(?:,(\d+))?/.exec(hunk) ?? []
        return count === "0" ? [] : [[Number(first), Number(first) + Number(count) - 1] as const]
      })
    }
  })
