/** Which reviewers a pull request gets, by what its diff touches. */
import { affectsChecks, isManifest } from "../workspace/paths.ts"
import type { PatchedFile } from "./patch.ts"

export const CONCERNS = ["correctness", "security", "data", "api", "tests", "performance", "docs"] as const
export type Concern = (typeof CONCERNS)[number]

/** The id of the reviewer's step, and the name of its persona. */
export const reviewerOf = (concern: Concern): string => `review-${concern}`

const PROSE = /\.(mdx?|rst|adoc|txt)$|(^|\/)(README|CHANGELOG|LICEN[CS]E|NOTICE)$/i
const GENERATED = /([.-]lock(\.json|\.yaml|b)?|go\.sum|\.min\.\w+|\.snap|\.svg)$/
const TEST = /(^|\/)(tests?|specs?|__tests__)\/|[._-](test|spec)\.\w+$|(^|\/)test_[^/]*$/
const DATA_FILE = /\.(json|ya?ml|toml|ini|css|csv)$|(^|\/)\.[^/]*$/
/** What these hold is run by CI, a shell or someone's agent. */
const PRIVILEGED = /(^|\/)(\.\w+\/|\.env|Dockerfile|(AGENTS|CLAUDE|GEMINI)\.md$)|\.(sh|tf|pem|key)$/

/** Matches whole words, in text that `wordsOf` has made. */
const anyOf = (words: string): RegExp => new RegExp(` (${words.trim().split(/\s+/).join("|")})s? `)

const SECURITY = anyOf(`
  auth[nz]? authenticat\\w+ authori[sz]\\w+ oauth login password secret token credential session cookie jwt permission role admin
  crypto encrypt decrypt hash sign signature random exec eval spawn subprocess shell popen sql query html sanitize escape
  redirect cors csrf tls ssl upload deserialize pickle unsafe url request req path`)
const DATA = anyOf(`
  mutex lock semaphore atomic thread goroutine go chan concurrent\\w* concurrency parallel async await promise race queue worker
  retry transaction commit rollback migration migrate sql db database insert upsert alter truncate cache unlink`)
const API = anyOf(`
  export public pub api route router endpoint controller handler openapi swagger proto graphql schema rpc argv argparse flag
  deprecated`)
const PERFORMANCE = anyOf(`
  for while loop sort sorted select join query fetch cache memo batch paginate buffer regex regexp bench benchmark perf`)

/** `checkAuthToken(x)` becomes ` check auth token x `. */
const wordsOf = (text: string): string =>
  ` ${text
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .replace(/[^a-z]+/g, " ")} `

const concernsOf = ({ changed, path }: PatchedFile): Partial<Record<Concern, boolean>> => {
  const security = PRIVILEGED.test(path) || isManifest(path)
  if (PROSE.test(path) && !isManifest(path) && !path.endsWith("CMakeLists.txt")) return { docs: true, security }
  if (GENERATED.test(path)) return { security }
  if (TEST.test(path)) return { tests: true, security }
  const words = wordsOf([path, ...changed].join("\n"))
  const isSource = !DATA_FILE.test(path) && changed.length > 0
  return {
    correctness: true,
    security: security || SECURITY.test(words),
    data: DATA.test(words),
    api: API.test(words),
    tests: isSource || affectsChecks(path),
    performance: isSource && PERFORMANCE.test(words)
  }
}

/** Never none: a change that fits nobody is read for correctness. */
export const chooseReviewers = (files: ReadonlyArray<PatchedFile>): ReadonlyArray<Concern> => {
  const touched = files.map(concernsOf)
  const chosen = CONCERNS.filter((concern) => touched.some((each) => each[concern]))
  return chosen.length > 0 ? chosen : ["correctness"]
}
