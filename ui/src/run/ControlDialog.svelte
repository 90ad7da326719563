<!-- The controls that take details, or deserve a second look. -->
<script lang="ts" module>
  const WORDS = {
    approve: { title: "Approve", about: "The step that waits goes ahead.", field: "Guidance (optional)" },
    reject: {
      title: "Reject",
      about: "The run fails and keeps its work, unless you skip the step.",
      field: "Reason (optional)"
    },
    override: {
      title: "Override",
      about: "Sets the reviewers' findings aside. Checks must still pass.",
      field: "Reason, for the commit"
    },
    guide: { title: "Guide", about: "Agents get this in every later prompt.", field: "Guidance" },
    follow: {
      title: "Follow up",
      about: "Starts a run that builds on this one's branch.",
      field: "What should change"
    },
    cancel: {
      title: "Cancel run",
      about: "Ends its agents now. The work is kept for a retry.",
      field: "Reason (optional)"
    },
    retry: { title: "Retry", about: "Going back to a step restores the files as that step found them.", field: null },
    publish: { title: "Publish", about: "Pushes the commit and opens a pull request.", field: "Title (optional)" }
  }

  export type Asked = keyof typeof WORDS
</script>

<script lang="ts">
  import type { Control } from "../../../src/domain/run/commands.ts"
  import type { Run, StepState } from "../../../src/domain/run/run.ts"
  import { action, query } from "../api/client.svelte.ts"
  import { connection } from "../api/connection.svelte.ts"
  import { commandId, given } from "../api/form.ts"
  import Dialog from "../components/Dialog.svelte"
  import { route } from "../shell/router.svelte.ts"

  const { asked, onclose, run }: { run: Run; asked: Asked; onclose(): void } = $props()

  let text = $state("")
  let step = $state("")
  let backend = $state("")
  let skip = $state(false)
  let resume = $state(true)
  let draft = $state(true)

  const CONTROLS: Readonly<Record<Asked, () => Control>> = {
    approve: () => ({ type: "approve", guidance: given(text) }),
    reject: () => ({ type: "reject", action: skip ? "skip" : "fail", reason: given(text) }),
    override: () => ({ type: "override", reason: text }),
    guide: () => ({ type: "guide", content: text, target: given(step), resume }),
    follow: () => ({ type: "guide", content: text, resume: true }),
    cancel: () => ({ type: "cancel", reason: given(text) }),
    retry: () => ({ type: "retry", from: given(step), backend: given(backend) }),
    publish: () => ({ type: "publish", title: given(text), draft })
  }

  const { about, field, title } = $derived(WORDS[asked])
  const project = $derived(run.plan.repo?.path)
  const backends = query((api) =>
    asked === "retry" ? api.backends({ project, path: connection.opener.path }) : undefined
  )
  const command_id = commandId()
  const send = action((api) => api.control({ id: run.id, control: CONTROLS[asked](), command_id }))

  const submit = async (): Promise<void> => {
    const sent = await send.run()
    if (sent === undefined) return
    if (sent.value.workflow_id !== run.id) route.go(`/runs/${sent.value.workflow_id}`)
    onclose()
  }
</script>

{#snippet steps(label: string, none: string, some: ReadonlyArray<StepState>)}
  <label>
    {label}
    <select bind:value={step}>
      <option value="">{none}</option>
      {#each some as { id } (id)}<option>{id}</option>{/each}
    </select>
  </label>
{/snippet}

<Dialog
  {title}
  {onclose}
  submit={{
    label: title,
    run: submit,
    busy: send.busy,
    error: send.error,
    danger: asked === "cancel" || asked === "reject"
  }}
>
  <p class="muted">{about}</p>
  {#if asked === "publish"}
    <label>{field}<input bind:value={text} /></label>
    <label><input type="checkbox" bind:checked={draft} />As a draft</label>
  {:else if field}
    <label>{field}<textarea rows="3" bind:value={text}></textarea></label>
  {/if}
  {#if asked === "reject"}
    <label><input type="checkbox" bind:checked={skip} />Skip the step and go on</label>
  {:else if asked === "guide"}
    {@render steps(
      "For",
      "Every agent",
      run.steps.filter(({ persona }) => persona !== undefined)
    )}
    {#if run.status === "paused" && run.pause !== "approval"}
      <label><input type="checkbox" bind:checked={resume} />Resume the run</label>
    {/if}
  {:else if asked === "retry"}
    {@render steps(
      "From",
      "Where it stopped",
      run.steps.filter(({ attempt }) => attempt > 0)
    )}
    <label>
      Agent
      <select bind:value={backend}>
        <option value="">The same</option>
        {#each backends.value ?? [] as { name, problem } (name)}
          <option disabled={problem !== null}>{name}</option>
        {/each}
      </select>
    </label>
  {/if}
</Dialog>
