// The licences of the packages whose code is in the bundles.
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"

const PACKAGE = /^.*[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/
const LEGAL = /^(licen[cs]e|copying|notice)/i

/** ONNX Runtime's packages leave out its licence. */
const ONNX = new URL("onnxruntime-licence.txt", import.meta.url)

const noticeOf = (directory) => {
  const { name, version, license, author } = JSON.parse(readFileSync(join(directory, "package.json"), "utf8"))
  const texts = readdirSync(directory)
    .filter((file) => LEGAL.test(file))
    .map((file) => readFileSync(join(directory, file), "utf8").trim())
  if (name.startsWith("onnxruntime-")) texts.push(readFileSync(ONNX, "utf8").trim())
  if (texts.length === 0 && !license) throw new Error(`${name} states no licence, so it cannot be bundled.`)
  const byline = `Its package holds no licence text.${author ? ` Its author is ${author.name ?? author}.` : ""}`
  return `${name} ${version} (${license ?? "see below"})\n\n${texts.join("\n\n") || byline}`
}

const RULE = `\n\n${"=".repeat(80)}\n\n`

/** `earlier` is what this function returned for another build, whose packages are listed too. */
export const noticesFor = (chunks, earlier = "") => {
  const directories = chunks
    .flatMap(({ modules = {} }) => Object.entries(modules))
    .flatMap(([id, { renderedLength }]) => (renderedLength > 0 && PACKAGE.exec(id)?.[0]) || [])
  const notices = [
    ...new Set([...[...new Set(directories)].map(noticeOf), ...earlier.trimEnd().split(RULE).slice(1)])
  ].sort()
  const heading = "The files in this directory include code or fonts from the following packages."
  return `${[heading, ...notices].join(RULE)}\n`
}
