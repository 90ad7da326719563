<script lang="ts">
  import { plural } from "../../../src/domain/text.ts"
  import Badge from "../components/Badge.svelte"
  import Loaded from "../components/Loaded.svelte"
  import { route } from "../shell/router.svelte.ts"
  import List from "./List.svelte"
  import { paged } from "./paged.svelte.ts"
  import { sessionAddress } from "./place.ts"
  import Row from "./Row.svelte"

  const { found, more } = paged((api, page) => api["memory.sessions"](page))
</script>

<Loaded query={found}>
  {#snippet children(items)}
    <List
      label="Sessions"
      {items}
      {more}
      empty={["No sessions yet", "After `rick init`, each conversation with an agent in this project appears here."]}
    >
      {#snippet row({ closed, id, last_at, source, summary, turns })}
        <Row
          {id}
          summary={summary ?? id}
          at={last_at}
          href={sessionAddress(id)}
          isChosen={route.param("session") === id}
        >
          {#if !closed}<Badge tone="good">open</Badge>{/if}
          <span>{source} · {plural(turns, "turn")}</span>
        </Row>
      {/snippet}
    </List>
  {/snippet}
</Loaded>
