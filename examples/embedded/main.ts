// A release checklist inside your own program: your handlers, your service, and a pause for approval.
// Run it with `node main.ts 1.4.0`. It needs no agent and no repository, and keeps its runs in releases.db.
import { Console, Context, Effect, Layer, Schema } from "effect"
import { Api, Handler, Rick, StepFailed, Workflows } from "rick"

class Channel extends Context.Service<
  Channel,
  { post(text: string): Effect.Effect<string>; find(text: string): Effect.Effect<string | undefined> }
>()("Channel") {}

const terminal = Layer.sync(Channel, () => {
  const posted = new Set<string>()
  return {
    post: (text) =>
      Effect.as(
        Effect.tap(
          Console.log(text),
          Effect.sync(() => posted.add(text))
        ),
        text
      ),
    find: (text) => Effect.sync(() => (posted.has(text) ? text : undefined))
  }
})

const draft = Handler.make("draft", ({ prompt }) =>
  /^\d+\.\d+\.\d+$/.test(prompt)
    ? Effect.succeed({ output: `Version ${prompt} is out.` })
    : new StepFailed({ message: `"${prompt}" is not a version. Give one such as 1.4.0.` })
)

const announce = Handler.make(
  "announce",
  Effect.fn(function* ({ inputs, once }) {
    const channel = yield* Channel
    const text = (yield* inputs).map((input) => input.text).join("\n")
    // After a crash, Rick calls `find` before it lets `act` run again.
    return { output: yield* once("post", { result: Schema.String, find: channel.find(text), act: channel.post(text) }) }
  })
)

// `announce` requires a Channel, and so this layer does.
const rick = Rick.layer({
  db: "releases.db",
  handlers: [draft, announce],
  workflows: [{ id: "release", steps: { draft: {}, announce: { after: ["draft"], approve: true } } }]
})

const program = Effect.gen(function* () {
  const workflows = yield* Workflows
  const { workflow_id: id } = yield* workflows.start({ dag: "release", prompt: process.argv[2] ?? "1.0.0" })
  const drafted = yield* workflows.wait(id)
  if (drafted.status === "paused") yield* workflows.control(id, { type: "approve" })
  const { error, status } = yield* workflows.wait(id)

  const { items } = yield* (yield* Api).list({ filter: {}, limit: 100 })
  yield* Console.log(`${error ?? status}\nRuns so far: ${items.length}`)
})

await program.pipe(Effect.provide(Layer.provide(rick, terminal)), Effect.runPromise)
