<script lang="ts">
  import type { DeadLetter } from "../../../src/domain/run/deadLetter.ts"
  import { shortId } from "../../../src/domain/text.ts"
  import { action, type Query } from "../api/client.svelte.ts"
  import Badge from "../components/Badge.svelte"
  import Button from "../components/Button.svelte"
  import Empty from "../components/Empty.svelte"
  import Loaded from "../components/Loaded.svelte"
  import Message from "../components/Message.svelte"
  import Notice from "../components/Notice.svelte"
  import Time from "../components/Time.svelte"

  const { letters }: { letters: Query<ReadonlyArray<DeadLetter>> } = $props()
  const replay = action((api, letter: number) => api.replay({ letter }))
</script>

<div class="body stack">
  {#if replay.error}<Notice tone="bad" text={replay.error} />{/if}
  <Loaded query={letters}>
    {#snippet children(items)}
      {#each items as letter (letter.id)}
        <article class="card row">
          <div class="grow">
            <div class="row wrap">
              <h2>{letter.subscriber}</h2>
              <Badge>{letter.type}</Badge>
              <a class="mono" href="/runs/{letter.workflow_id}">{shortId(letter.workflow_id)}</a>
              <span class="muted"><Time at={letter.at} /></span>
            </div>
            <p class="muted"><Message text={letter.error} /></p>
          </div>
          <Button disabled={replay.busy} onclick={() => replay.run(letter.id)}>Replay</Button>
        </article>
      {:else}
        <Empty title="No dead letters">
          A notification, lesson or clean-up that keeps failing waits here to be replayed.
        </Empty>
      {/each}
    {/snippet}
  </Loaded>
</div>
