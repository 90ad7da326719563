/** What reviewers get of a pull request's tree: files that can do nothing but be read. */

/** What agent CLIs take settings, hooks or instructions from, and what makes git run a filter. */
const ACTIVE =
  /[\t"/](\.(claude|codex|gemini|opencode|agents?|cursor)|\.mcp\.json|opencode\.jsonc?|(AGENTS|CLAUDE|GEMINI)(\.\w+)?\.md|\.gitattributes)(\/|"?$)/iu

/** From the lines of `git ls-tree -r`. A symbolic link becomes a file that holds its target's name. */
export const readingCopy = (listing: string): string =>
  listing
    .split("\n")
    .filter((entry) => entry !== "" && !ACTIVE.test(entry))
    .map((entry) => `${entry.replace(/^120000/, "100644")}\n`)
    .join("")

export const ABOUT_THE_COPY =
  "The current directory holds the pull request's files. Agents' settings and instructions and .gitattributes are left out, " +
  "and a symbolic link is a file that holds its target's name. The diff shows all of them as they really are."
