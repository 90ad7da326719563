/** The light normalizer: raw turns become episodes, open issues and learnings, searchable at once. It calls no model. */
import { Clock, Effect } from "effect"
import type { Turn } from "../../domain/capture/turn.ts"
import type { StoreFailed } from "../../domain/errors.ts"
import type { Edge, Session } from "../../domain/memory/chunk.ts"
import { idOf } from "../../domain/memory/classify.ts"
import { episodeDraft, episodesOf, IDLE_MS, isEdit, isNoise, sessionDraft } from "../../domain/memory/episode.ts"
import { commandKey, isLookup, issueDraft, issueKey, learningDraft, swapsCode } from "../../domain/memory/learning.ts"
import { ChatModel } from "../../services/memory/ChatModel.ts"
import { MemoryStore } from "../../services/memory/MemoryStore.ts"
import { Recorder } from "../../services/memory/Recorder.ts"

type Work<A = void> = Effect.fn.Return<A, StoreFailed, MemoryStore | Recorder | ChatModel>

const TURNS_AT_ONCE = 300
export const DAY = 86_400_000
export const KEPT_DAYS = 30

/** A change that the watcher sees this close to an agent's edit of the same file is that edit. */
const ECHO_MS = 10_000

const derivedFrom = (from: string, to: string): Edge => ({ from, to, relation: "derived_from" })

const queueDigest = Effect.fnUntraced(function* (id: string): Work {
  if ((yield* ChatModel).chat) yield* (yield* MemoryStore).jobs.add("digest", [id])
})

const isEchoOf = (change: Turn, edits: ReadonlyArray<Turn>): boolean =>
  change.kind === "change" &&
  edits.some(
    ({ at, files, kind }) =>
      kind === "edit" && Math.abs(at - change.at) < ECHO_MS && files?.some((file) => change.files?.includes(file))
  )

/** When a test command last passed, so that an older transcript cannot reopen it. */
const lastPass = (issue: string): Effect.Effect<number, StoreFailed, MemoryStore> =>
  MemoryStore.use((store) => Effect.map(store.get(`passed:${issue}`), (at) => Number(at ?? 0)))

const noteFailure = Effect.fnUntraced(function* (turn: Turn, episode: ReadonlyArray<Turn>, episodeId: string): Work {
  const store = yield* MemoryStore
  const draft = issueDraft(turn)
  const id = idOf(draft.key)
  const [known] = yield* store.chunks.get([id])
  if ((known && known.at > turn.at) || (yield* lastPass(id)) > turn.at) return
  // It dates from its first failure, because the fix is everything done since.
  const at = known?.state === "active" && turn.at - known.at < DAY ? known.at : turn.at
  yield* (yield* Recorder).remember([{ ...draft, at }])
  yield* store.chunks.update(id, { state: "active", at })

  const earlier = episode.slice(0, episode.indexOf(turn))
  const lastRun = earlier.findLastIndex(
    ({ command }) => command !== undefined && commandKey(command) === commandKey(turn.command ?? "")
  )
  const wasBrokenHere = lastRun >= 0 && !earlier[lastRun]?.failed && earlier.slice(lastRun).some(isEdit)
  yield* store.edges.add([
    derivedFrom(id, episodeId),
    ...(wasBrokenHere ? [{ from: id, to: episodeId, relation: "caused_by" }] : [])
  ])
})

/** Runs of a part of the tests, such as `pytest a.py`, are settled by a pass of the whole. */
const settleParts = Effect.fnUntraced(function* (turn: Turn): Work {
  const store = yield* MemoryStore
  const whole = commandKey(turn.command ?? "")
  if (!/test|jest|mocha/.test(whole)) return
  for (const { at, branch, id, ref } of yield* store.chunks.top("issue", "at", 20)) {
    if (ref?.startsWith(`${whole} `) && !/[;&|]/.test(ref) && at <= turn.at && branch === (turn.branch ?? null))
      yield* store.chunks.update(id, { state: "resolved" })
  }
  yield* store.set(`passed:${idOf(issueKey(whole))}`, String(Math.max(turn.at, yield* lastPass(idOf(issueKey(whole))))))
})

const notePass = Effect.fnUntraced(function* (turn: Turn, episodeId: string): Work {
  const store = yield* MemoryStore
  const [issue] = yield* store.chunks.get([idOf(issueKey(turn.command ?? ""))])
  if (issue?.state !== "active" || issue.at > turn.at) return yield* settleParts(turn)
  const since = yield* store.turns.between(issue.at, turn.at, ["edit", "change", "command"])
  const isSame = ({ command }: Turn): boolean =>
    command !== undefined && commandKey(command) === commandKey(turn.command ?? "")
  const own = since.filter(({ session }) => session === turn.session)
  // A pass on another branch says nothing about this one, unless the session that saw it fail has moved there.
  const isElsewhere = issue.branch !== (turn.branch ?? null) && !own.some((each) => each.failed && isSame(each))
  if (isElsewhere || swapsCode(own.flatMap(({ command }) => command ?? []))) return
  yield* store.chunks.update(issue.id, { state: "resolved" })
  yield* settleParts(turn)

  const done = since.filter(
    (each) => !isSame(each) && (own.includes(each) || (each.kind === "change" && !isEchoOf(each, since)))
  )
  const draft = turn.at - issue.at > DAY ? undefined : learningDraft(issue, done, turn)
  if (draft === undefined) return
  const id = idOf(draft.key)
  const quoted = yield* store.turns.episodesOf(done.map((each) => each.id))
  yield* (yield* Recorder).remember([draft])
  yield* store.edges.add([
    { from: id, to: issue.id, relation: "fixes" },
    ...[issue.id, episodeId, ...quoted].map((to) => derivedFrom(id, to))
  ])
})

/** The session's last episode may still be growing, so it is made again together with the new turns. */
const normalizeSession = Effect.fnUntraced(function* (session: string, fresh: ReadonlyArray<Turn>): Work {
  const store = yield* MemoryStore
  const changes = fresh.filter(({ kind }) => kind === "change")
  const edits =
    changes.length === 0
      ? []
      : yield* store.turns.between((changes[0]?.at ?? 0) - ECHO_MS, (changes.at(-1)?.at ?? 0) + ECHO_MS, ["edit"])
  const kept = new Set(fresh.filter((turn) => !isNoise(turn) && !isEchoOf(turn, edits)))
  yield* store.turns.assign(
    fresh.filter((turn) => !kept.has(turn)).map(({ id }) => id),
    ""
  )

  for (const episode of episodesOf([...(yield* store.turns.lastEpisode(session)), ...kept])) {
    const added = episode.filter((turn) => kept.has(turn))
    if (added.length === 0) continue
    const id = idOf(`episode:${episode[0]?.id}`)
    const draft = episodeDraft(episode)
    yield* store.turns.assign(
      added.map((turn) => turn.id),
      id
    )
    if (draft) yield* (yield* Recorder).remember([draft])
    if (episode.at(-1)?.kind === "reply") yield* queueDigest(id)
    for (const turn of added) {
      if (turn.command !== undefined && turn.failed !== undefined && !isLookup(turn.command))
        yield* turn.failed ? noteFailure(turn, episode, id) : notePass(turn, id)
    }
  }
  if (fresh.at(-1)?.kind === "end") yield* closeSession(session)
})

/** A session that goes on afterwards opens again, and is summarised afresh. */
export const closeSession = Effect.fnUntraced(function* (session: Session["id"]): Work {
  const store = yield* MemoryStore
  const episodes = (yield* store.chunks.ofSession(session, 200)).filter(({ kind }) => kind === "episode")
  const draft = sessionDraft(episodes)
  for (const { id } of draft ? yield* (yield* Recorder).remember([draft]) : []) {
    yield* store.edges.add(episodes.map((episode) => derivedFrom(id, episode.id)))
    yield* queueDigest(id)
  }
  yield* store.sessions.close(session)
})

/** Brings memory up to the present. Everything that reads memory does this first. */
export const catchUp: Effect.Effect<void, StoreFailed, MemoryStore | Recorder | ChatModel> = Effect.gen(function* () {
  const store = yield* MemoryStore
  yield* (yield* Recorder).takeSpool
  const pass = Effect.gen(function* () {
    const turns = yield* store.turns.pending(TURNS_AT_ONCE)
    for (const [session, some] of Map.groupBy(turns, (turn) => turn.session)) yield* normalizeSession(session, some)
  })
  // Looking first keeps a process with nothing to do from taking the write lock.
  while ((yield* store.turns.pending(1)).length > 0) yield* store.transaction(pass)

  const now = yield* Clock.currentTimeMillis
  for (const { id, last_at } of yield* store.sessions.list(1000, { open: true })) {
    if (now - last_at > IDLE_MS) yield* store.transaction(closeSession(id))
  }
  if (now - Number((yield* store.get("pruned_at")) ?? 0) > DAY) {
    yield* store.turns.expire(now - KEPT_DAYS * DAY)
    yield* store.set("pruned_at", String(now))
  }
})
