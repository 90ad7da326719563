<script lang="ts">
  import { action, query } from "../api/client.svelte.ts"
  import { connection } from "../api/connection.svelte.ts"
  import { commandId, given } from "../api/form.ts"
  import Dialog from "../components/Dialog.svelte"
  import { route } from "../shell/router.svelte.ts"

  const { onclose }: { onclose(): void } = $props()

  const DRAFT = "rick.draft"
  const { opener } = connection
  const command_id = commandId()

  // Closing the dialog by mistake loses nothing.
  let prompt = $state(sessionStorage.getItem(DRAFT) ?? "")
  $effect(() => sessionStorage.setItem(DRAFT, prompt))

  const form = $state({ repo: opener.project ?? "", dag: "", backend: "", base: "", branch: "" })
  let project = $state(opener.project)

  const workflows = query((api) => api.workflows({ project }))
  const backends = query((api) => api.backends({ project, path: opener.path }))
  const start = action((api) => {
    const chosen = Object.fromEntries(Object.entries(form).map(([name, value]) => [name, given(value)]))
    return api.start({ request: { ...opener, ...chosen, prompt }, command_id })
  })

  const run = async (): Promise<void> => {
    const started = await start.run()
    if (started === undefined) return
    sessionStorage.removeItem(DRAFT)
    route.go(`/runs/${started.value.workflow_id}`)
  }
</script>

<Dialog title="Start a run" {onclose} submit={{ label: "Start", run, busy: start.busy, error: start.error }}>
  <label>
    Task
    <textarea
      rows="5"
      required
      placeholder="What should change? Or a ticket's key, or a URL"
      bind:value={prompt}
    ></textarea>
  </label>
  <label>
    Repository
    <input bind:value={form.repo} spellcheck="false" onchange={() => (project = given(form.repo) ?? opener.project)} />
  </label>
  <div class="pairs">
    <label>
      Workflow
      <select bind:value={form.dag}>
        <option value="">Chosen by the task</option>
        {#each workflows.value ?? [] as { description, error, id } (id)}
          <option value={id} title={error ?? description}>{id}</option>
        {/each}
      </select>
    </label>
    <label>
      Agent
      <select bind:value={form.backend}>
        <option value="">As in the settings</option>
        {#each backends.value ?? [] as { name, problem } (name)}
          <option value={name} disabled={problem !== null} title={problem}>{name}</option>
        {/each}
      </select>
    </label>
    <label>Base <input bind:value={form.base} spellcheck="false" placeholder="Optional" /></label>
    <label>Branch <input bind:value={form.branch} spellcheck="false" placeholder="Optional" /></label>
  </div>
</Dialog>

<style>
  .pairs {
    display: grid;
    grid-template-columns: repeat(2, minmax(0, 1fr));
    gap: 12px;
  }
</style>
