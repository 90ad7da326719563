/** What only many commits show: habits in messages, where work goes on, fragile files and files that go together. */
import { shortId } from "../../text.ts"
import { type Commit, CONVENTIONAL, day, gist, isBulk, isFix, isRoutine } from "./commit.ts"
import type { Fact } from "./overview.ts"
import { shorten } from "./prose.ts"
import { directoryOf, type Finding, isBookkeeping, isDoc, isForeign, isSource, isTest, tally } from "./tree.ts"

const STYLES: ReadonlyArray<readonly [RegExp, string]> = [
  [CONVENTIONAL, "follow Conventional Commits"],
  [/^\[?[A-Z]{2,}-\d+/, "start with a ticket key"],
  [/^([\w./*, -]{1,30}:|\[[^\]]+\]) /, "start with the area they change"],
  [/^[A-Z][a-z]*([^ds\W]|ss|dd|ld|ad|nd) [^:]*[^.:]$/, "are capitalised and imperative, with no prefix"]
]

export const conventions = (commits: ReadonlyArray<Commit>): Fact => {
  const sample = commits.filter((commit) => !isRoutine(commit) && !commit.subject.startsWith("Revert ")).slice(0, 40)
  const isUsual = (holds: (commit: Commit) => boolean): boolean => sample.filter(holds).length >= sample.length * 0.55
  const [pattern, style] = STYLES.find(([each]) => isUsual(({ subject }) => each.test(subject))) ?? []
  const example = sample.find(({ subject }) => pattern?.test(subject) && subject.length <= 72)
  if (sample.length < 5 || example === undefined) return { text: "" }
  const scopes = tally(sample.flatMap(({ subject }) => CONVENTIONAL.exec(subject)?.[2] ?? [])).slice(0, 5)
  return {
    text: [
      `Commit subjects ${style}, as in "${example.subject}".`,
      ...(scopes.length > 1 ? [`Usual scopes: ${scopes.map(([scope]) => scope).join(", ")}.`] : []),
      ...(isUsual(({ isSignedOff }) => isSignedOff) ? ["Commits are signed off (`git commit -s`)."] : [])
    ].join(" ")
  }
}

/** Commits of ordinary size, each with only those of its files that still exist and that somebody wrote. */
export const focused = (commits: ReadonlyArray<Commit>, files: ReadonlyArray<string>): ReadonlyArray<Commit> => {
  const present = new Set(files)
  const counts = (file: string): boolean => present.has(file) && !isBookkeeping(file) && !isForeign(file)
  return commits
    .filter((commit) => commit.files.length > 0 && !isBulk(commit) && !isRoutine(commit))
    .map((commit) => ({ ...commit, files: commit.files.filter(counts) }))
    .filter((commit) => commit.files.length > 0)
}

export const recentWork = (commits: ReadonlyArray<Commit>): Fact => {
  const recent = commits.slice(0, 30)
  const [newest, oldest] = [recent[0], recent.at(-1)]
  if (newest === undefined || oldest === undefined) return { text: "" }
  const areas = tally(
    recent.flatMap(({ files }) => [
      ...new Set(files.filter((file) => !isTest(file)).map((file) => directoryOf(file) || file))
    ])
  )
    .filter(([, count]) => count > 2)
    .slice(0, 4)
    .map(([area, count]) => `${area} (${count})`)
  const latest = recent
    .filter((commit) => gist(commit).length >= 12 && !commit.files.every(isDoc))
    .slice(0, 3)
    .map(({ subject }) => `"${shorten(subject, 80)}"`)
  const where = `The last ${recent.length} changes (${day(oldest.at)} to ${day(newest.at)}) are mostly in ${areas.join(", ")}.`
  return {
    text: [...(areas.length > 0 ? [where] : []), ...(latest.length > 0 ? [`Latest: ${latest.join("; ")}.`] : [])].join(
      " "
    ),
    ref: shortId(newest.hash)
  }
}

/** One finding for them all, since a briefing has room for only a few learnings. */
export const fragileFiles = (commits: ReadonlyArray<Commit>): ReadonlyArray<Finding> => {
  const fixes = commits.filter(isFix)
  const worst = tally(fixes.flatMap(({ files }) => files.filter((file) => isSource(file) && !isTest(file))))
    .filter(([, count]) => count >= 3)
    .slice(0, 5)
    .map(([file, count]) => ({ file, count, own: fixes.filter(({ files }) => files.includes(file)).slice(0, 3) }))
  if (worst[0] === undefined) return []
  const summary = `Files fixed most often: ${worst.map(({ count, file }) => `${file} (${count} fixes)`).join(", ")}.`
  const examples = worst.flatMap(({ file, own }) =>
    own.map(({ hash, subject }) => `${file}: ${subject} (${shortId(hash)})`)
  )
  return [
    {
      key: "fragile",
      kind: "learning",
      summary,
      text: [summary, ...examples].join("\n"),
      at: Math.max(...worst.flatMap(({ own }) => own.map(({ at }) => at))),
      ref: `git log -i --grep=fix -- ${worst[0].file}`,
      files: worst.map(({ file }) => file),
      weight: 0.8
    }
  ]
}

const stem = (path: string): string =>
  path
    .slice(directoryOf(path).length)
    .replace(/\..*/, "")
    .replace(/^test_|[_-]?(tests?|spec)$/i, "")

/** For a file, the others that change in most of its commits. Everyone knows that of its own test or header. */
export const coupledFiles = (commits: ReadonlyArray<Commit>): ReadonlyArray<Finding> => {
  const touches = Map.groupBy(
    commits.flatMap((commit) => commit.files.map((file) => ({ file, commit }))),
    ({ file }) => file
  )
  const groups = [...touches].flatMap(([file, own]) => {
    const partners = tally(own.flatMap(({ commit }) => commit.files))
      .filter(
        ([other, count]) => !isTest(other) && stem(other) !== stem(file) && count >= 4 && count >= own.length * 0.7
      )
      // A file that changes all the time is in everybody's commits.
      .filter(([other, count]) => count * 4 >= (touches.get(other)?.length ?? 0))
      .map(([other]) => other)
      .slice(0, 3)
    const shared = own.filter(({ commit }) => partners.every((other) => commit.files.includes(other)))
    const latest = shared[0]?.commit
    return partners.length === 0 || latest === undefined || shared.length < 4 || isTest(file)
      ? []
      : [{ file, partners, latest, together: shared.length, of: own.length }]
  })
  const told = new Set<string>()
  return groups
    .toSorted((a, b) => b.together ** 2 / b.of - a.together ** 2 / a.of)
    .flatMap(({ file, latest, of, partners, together }): ReadonlyArray<Finding> => {
      if (told.has(file)) return []
      const files = [file, ...partners]
      for (const each of files) told.add(each)
      const text = `When ${file} changes, ${partners.join(" and ")} usually ${partners.length > 1 ? "do" : "does"} too (${together} of its ${of} commits).`
      const weight = together >= 8 ? 0.7 : 0.45
      const key = files.toSorted().join("\n")
      return [{ key, kind: "learning", summary: text, text, at: latest.at, ref: shortId(latest.hash), files, weight }]
    })
    .slice(0, 10)
}
