/** Everything that the scanner concludes from a tree and its history. */
import type { Commit } from "./commit.ts"
import { docs } from "./docs.ts"
import { history } from "./history.ts"
import { describeProject, type Fact } from "./overview.ts"
import { conventions, coupledFiles, focused, fragileFiles, recentWork } from "./patterns.ts"
import { shorten } from "./prose.ts"
import { todos } from "./todos.ts"
import type { Finding, Tree } from "./tree.ts"
import { decisionRecords, rules } from "./writtenDecisions.ts"

/** Each line's weight and its share of the 2,500 characters that a briefing gives to the overview. */
const OVERVIEW = [
  ["purpose", 1, 430],
  ["commands", 0.9, 420],
  ["layout", 0.8, 480],
  ["stack", 0.7, 300],
  ["reading", 0.6, 250],
  ["conventions", 0.5, 220],
  ["recent", 0.4, 400]
] as const

/** `commits` come newest first. */
export const findings = (tree: Tree, commits: ReadonlyArray<Commit>): ReadonlyArray<Finding> => {
  const ordinary = focused(commits, tree.files)
  const facts = { ...describeProject(tree), conventions: conventions(commits), recent: recentWork(ordinary) }
  const at = commits[0]?.at ?? tree.texts.keys().reduce((latest, path) => Math.max(latest, tree.dateOf(path)), 0)
  const overview = OVERVIEW.flatMap(([key, weight, budget]): ReadonlyArray<Finding> => {
    const { ref, text }: Fact = facts[key]
    return text === "" ? [] : [{ key, kind: "overview", text, summary: shorten(text, budget), at, ref, weight }]
  })
  return [
    ...overview,
    ...decisionRecords(tree),
    ...rules(tree),
    ...fragileFiles(ordinary),
    ...coupledFiles(ordinary),
    ...history(commits),
    ...todos(tree),
    ...docs(tree)
  ]
}
