<script lang="ts">
  import type { LessonAction } from "../../../src/domain/api/memory.ts"
  import { plural } from "../../../src/domain/text.ts"
  import { action } from "../api/client.svelte.ts"
  import Badge from "../components/Badge.svelte"
  import Button from "../components/Button.svelte"
  import Loaded from "../components/Loaded.svelte"
  import Notice from "../components/Notice.svelte"
  import List from "./List.svelte"
  import { paged } from "./paged.svelte.ts"
  import { openMemory } from "./place.ts"
  import Row from "./Row.svelte"
  import Toolbar from "./Toolbar.svelte"

  const memory = openMemory()
  let all = $state(false)
  const { found, more } = paged((api, page) => api["memory.lessons"]({ ...page, all }))
  const marking = action((api, id: string, how: LessonAction) =>
    api["memory.markLessons"]({ project: memory.project, ids: [id], action: how })
  )
  const mark = (id: string, how: LessonAction): Promise<void> => marking.run(id, how).then(found.reload)
</script>

<Toolbar text="What runs have taught. A pinned lesson is shown to every step, and a retired one to none.">
  <label><input type="checkbox" bind:checked={all} />Retired too</label>
  {#if marking.error}<Notice tone="bad" text={marking.error} />{/if}
</Toolbar>
<Loaded query={found}>
  {#snippet children(items)}
    <List
      label="Lessons"
      {items}
      {more}
      empty={["No lessons yet", "A run leaves one when it fixes a finding or a failing check, or when you guide it."]}
    >
      {#snippet row({ at, changed, files, id, lesson, state, summary, unmerged })}
        <Row {id} {at} {state} {summary}>
          {#if lesson.pinned}<Badge tone="accent">pinned</Badge>{/if}
          {#if changed.length > 0}<Badge tone="warn">changed since</Badge>{/if}
          {#if unmerged}<Badge tone="warn">from unmerged work</Badge>{/if}
          {#if lesson.helped.length > 0}<Badge tone="good">helped {plural(lesson.helped.length, "run")}</Badge>{/if}
          {#if lesson.recurred.length > 0}
            <Badge tone="bad">came back in {plural(lesson.recurred.length, "run")}</Badge>
          {/if}
          <span class="truncate">{[lesson.origin, ...files.slice(0, 3)].join(" · ")}</span>
          {#snippet actions()}
            {const isRetired = $derived(state === "retired")}
            {#if !isRetired}
              <Button onclick={() => mark(id, lesson.pinned ? "unpin" : "pin")}>
                {lesson.pinned ? "Unpin" : "Pin"}
              </Button>
            {/if}
            <Button onclick={() => mark(id, isRetired ? "restore" : "retire")}>
              {isRetired ? "Restore" : "Retire"}
            </Button>
          {/snippet}
        </Row>
      {/snippet}
    </List>
  {/snippet}
</Loaded>
