/** Replays a history through memory's real operations. Each commit is first a task to be briefed for, and then a lesson. */
import { Effect } from "effect"
import { basename, join, resolve } from "node:path"
import { MOST_LESSONS } from "../../src/domain/memory/lessons/choose.ts"
import { inProject, type Project } from "../memory/project.ts"
import { median, type Row } from "../suite.ts"
import { type Change, git, historyOf } from "./history.ts"

/** Nothing is embedded, as in a step's briefing. */
const noEmbedder = Effect.succeed({
  model: "none",
  hosted: false,
  batch: 1,
  unrelatedBelow: 1,
  embed: () => Effect.die("No model is in use")
})

const teach = ({ memory, root }: Project, { anchors, at, commit, message }: Change): Promise<void> =>
  Effect.runPromise(
    memory.learn({
      project: root,
      report: {
        ...{ run: commit, version: 1, at, task: "", outcome: "completed", completed: true, branch: null, commit },
        anchors,
        lessons: [{ origin: "finding", role: null, text: message, files: anchors.map(({ file }) => file) }],
        raised: [],
        shown: []
      }
    })
  )

const replay = async (project: Project, source: string): Promise<ReadonlyArray<Row>> => {
  const { memory, root } = project
  git(root, "fetch", "--quiet", "--update-shallow", source, "HEAD")
  git(root, "update-ref", "HEAD", "FETCH_HEAD")
  const hits = new Map<string, number>()
  const times: Array<number> = []
  const taught = new Set<string>()
  let tasks = 0

  const ask = async ({ anchors, message: task, parent: base, revises }: Change): Promise<void> => {
    const lessons = await Effect.runPromise(memory.lessons({ project: root, limit: 10_000 }))
    const right = new Set(
      lessons.flatMap(({ id, lesson }) => (lesson.taught.some((run) => revises.has(run)) ? [id] : []))
    )
    const score = (name: string, shown: ReadonlyArray<{ readonly id: string }>): void =>
      void hits.set(name, (hits.get(name) ?? 0) + Number(shown.slice(0, MOST_LESSONS).some(({ id }) => right.has(id))))
    const changed = anchors.map(({ file }) => file)
    tasks++
    // The developer has only the task. The reviewer also sees which files were changed.
    for (const [role, files] of [
      ["developer", []],
      ["reviewer", changed]
    ] as const) {
      const start = performance.now()
      const briefing = await Effect.runPromise(memory.briefStep({ project: root, task, role, files, base }))
      times.push(performance.now() - start)
      score(
        role,
        briefing.lessons.map((id) => ({ id }))
      )
      score(`${role}: recency`, lessons)
      score(
        `${role}: keywords`,
        (await project.search([task, ...files].join(" "), 150)).filter(({ kind }) => kind === "lesson")
      )
    }
    score(
      "reviewer: latest on the same files",
      lessons.filter(({ files }) => files.some((file) => changed.includes(file)))
    )
  }

  for (const change of historyOf(root)) {
    if (taught.size > MOST_LESSONS && !change.revises.isDisjointFrom(taught)) await ask(change)
    await teach(project, change)
    taught.add(change.commit)
  }
  if (tasks === 0)
    throw new Error(`No commit in ${source} revises an earlier one. Set RICK_BENCH_REPO to a longer history.`)

  const share = (name: string): number => (100 * (hits.get(name) ?? 0)) / tasks
  const row = (role: string, name: string): Row => ({
    measure: `${basename(source)}, ${tasks} tasks: ${role} is shown a right lesson, %`,
    rick: share(role),
    beside: { name, value: share(`${role}: ${name}`) }
  })
  return [
    ...["developer", "reviewer"].flatMap((role) =>
      ["recency", "keywords"].map((name): Row => ({ ...row(role, name), target: ["ratio", "≥", 1] }))
    ),
    row("reviewer", "latest on the same files"),
    { measure: `A step's briefing with up to ${taught.size} lessons, ms`, rick: median(times) }
  ]
}

export const run = (): Promise<ReadonlyArray<Row>> =>
  inProject(noEmbedder, (project) =>
    replay(project, resolve(process.env.RICK_BENCH_REPO || join(import.meta.dirname, "../..")))
  )
