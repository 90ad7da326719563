// Reads the Markdown of a checkout or of an installed package.
import { existsSync, globSync, readFileSync } from "node:fs"
import { dirname, join } from "node:path"

export const pagesIn = (root) =>
  globSync(["*.md", "docs/*.md", "examples/*.md"], { cwd: root }).map((file) => ({
    file,
    text: readFileSync(join(root, file), "utf8")
  }))

export const prose = (text) => text.replace(/^```[^]*?^```/gm, "")

/** The lines of the `sh` blocks, without their comments. */
export const shellLines = (text) =>
  [...text.matchAll(/^```(?:sh|bash|shell|console)\n([^]*?)^```/gm)]
    .flatMap(([, block]) => block.split("\n"))
    .map((line) => line.replace(/(^|\s)#.*/, "").trim())
    .filter(Boolean)

export const linksIn = (text) =>
  [
    ...prose(text)
      .replace(/`[^`]*`/g, "")
      .matchAll(/\]\((?!https?:)([^)]+)\)/g)
  ].map(([, link]) => link)

/** As GitHub makes them. */
const anchorsIn = (text) =>
  [...prose(text).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\d_ -]/gu, "")
      .replaceAll(" ", "-")
  )

export const resolves = (from, link) => {
  const [path, anchor] = link.split("#")
  const target = path === "" ? from : join(dirname(from), path)
  return existsSync(target) && (anchor === undefined || anchorsIn(readFileSync(target, "utf8")).includes(anchor))
}

export const brokenLinks = (root) =>
  pagesIn(root).flatMap(({ file, text }) =>
    linksIn(text).flatMap((link) => (resolves(join(root, file), link) ? [] : `${file}: ${link}`))
  )
