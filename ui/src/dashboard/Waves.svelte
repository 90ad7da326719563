<!-- An epic's tickets, in the waves in which they can be worked on. -->
<script lang="ts">
  import { plural } from "../../../src/domain/text.ts"
  import { action, follow, query } from "../api/client.svelte.ts"
  import { connection } from "../api/connection.svelte.ts"
  import { given } from "../api/form.ts"
  import Button from "../components/Button.svelte"
  import Dialog from "../components/Dialog.svelte"
  import Empty from "../components/Empty.svelte"
  import Link from "../components/Link.svelte"
  import Loaded from "../components/Loaded.svelte"
  import Message from "../components/Message.svelte"
  import Notice from "../components/Notice.svelte"
  import Status from "../components/Status.svelte"
  import { route } from "../shell/router.svelte.ts"

  let typed = $state(route.param("epic"))
  let repo = $state("")
  let isLaunching = $state(false)
  let refusals = $state.raw<ReadonlyArray<string>>([])

  const epic = $derived(given(route.param("epic")))
  const board = query((api) => (epic === undefined ? undefined : api.waves({ epic })))
  const tickets = $derived(board.value?.tickets ?? [])
  const ready = $derived(tickets.filter(({ state }) => state === "ready"))

  // Reading the board asks the tracker, so only a change in the status of one of its runs does that.
  const statuses = new Map<string, string>()
  follow(
    (api) => api.changes({}),
    (runs) => {
      for (const { source, status, ticket, workflow_id } of runs) {
        const isOnBoard = tickets.some(
          (each) => each.workflow_id === workflow_id || [ticket, source].includes(each.ticket)
        )
        if (isOnBoard && statuses.get(workflow_id) !== status) board.reload()
        statuses.set(workflow_id, status)
      }
    }
  )

  const launch = action((api, shown: string) =>
    api.launchWaves({ ...connection.opener, epic: shown, repo: given(repo) })
  )
  const run = async (): Promise<void> => {
    const launched = board.value && (await launch.run(board.value.epic))
    if (launched === undefined) return
    refusals = launched.value.flatMap(({ detail, outcome, ticket }) =>
      outcome === "refused" ? `${ticket}: ${detail}` : []
    )
    isLaunching = false
    board.reload()
  }

  const onsubmit = (event: SubmitEvent): void => {
    event.preventDefault()
    route.setParams({ epic: typed })
    refusals = []
    board.reload()
  }
</script>

<div class="body stack">
  <form class="row" {onsubmit}>
    <input aria-label="Epic" placeholder="SHOP-1, owner/repo#7 or a URL" required bind:value={typed} />
    <Button type="submit" busy={board.loading}>Show</Button>
  </form>
  {#each refusals as text}<Notice tone="bad" {text} />{/each}
  {#if epic === undefined}
    <Empty title="Work through an epic">
      Name a Jira epic or a GitHub issue to see what blocks what, and start what is ready.
    </Empty>
  {/if}
  <Loaded query={board}>
    {#snippet children({ epic: key, title })}
      <div class="row wrap">
        <h2 class="grow"><span class="muted">{key}</span> {title}</h2>
        {#if ready.length > 0}
          <Button onclick={() => (isLaunching = true)}>Launch {plural(ready.length, "ready ticket")}</Button>
        {/if}
      </div>
      <div class="waves">
        {#each Map.groupBy(tickets, ({ wave }) => wave) as [wave, some] (wave)}
          <section class="stack">
            <h3 class="muted small">{wave === null ? "Outside the epic" : `Wave ${wave}`}</h3>
            {#each some as ticket (ticket.ticket)}
              <article class="card">
                <div class="row">
                  <span class="mono muted grow">{ticket.ticket}</span><Status badge status={ticket.state} />
                </div>
                <p>{ticket.title}</p>
                {#if ticket.detail}
                  <p class="muted small"><Message text={ticket.detail} /></p>
                {/if}
                <div class="row small">
                  {#if ticket.workflow_id}<a href="/runs/{ticket.workflow_id}">Run</a>{/if}
                  {#if ticket.pr_url}<Link href={ticket.pr_url}>Pull request</Link>{/if}
                </div>
              </article>
            {/each}
          </section>
        {/each}
      </div>
    {/snippet}
  </Loaded>
</div>

{#if isLaunching}
  <Dialog
    title="Launch {plural(ready.length, 'ticket')}"
    onclose={() => (isLaunching = false)}
    submit={{ label: "Launch", run, busy: launch.busy, error: launch.error }}
  >
    <p>Starts a run for each of {ready.map(({ ticket }) => ticket).join(", ")}.</p>
    <label>Repository <input bind:value={repo} spellcheck="false" placeholder="As for any ticket's run" /></label>
  </Dialog>
{/if}

<style>
  form input {
    flex: 0 1 300px;
  }
  h2 {
    flex-basis: 200px;
    font-size: 15px;
  }
  .waves {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(250px, 1fr));
    gap: 16px;
  }
  section {
    gap: 8px;
  }
  article p {
    margin-top: 4px;
  }
</style>
