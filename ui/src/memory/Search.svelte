<!-- Searching and asking may call the project's provider, so each happens only when it is sent. -->
<script lang="ts">
  import { Effect } from "effect"
  import { untrack } from "svelte"
  import type { Item } from "../../../src/domain/api/memory.ts"
  import { Intent } from "../../../src/domain/memory/chunk.ts"
  import { action } from "../api/client.svelte.ts"
  import Button from "../components/Button.svelte"
  import Empty from "../components/Empty.svelte"
  import Markdown from "../components/Markdown.svelte"
  import Notice from "../components/Notice.svelte"
  import List from "./List.svelte"
  import { itemAddress, openMemory } from "./place.ts"
  import Row from "./Row.svelte"
  import Toolbar from "./Toolbar.svelte"

  interface Found {
    readonly items: ReadonlyArray<Item>
    readonly answer?: string | null
    readonly note?: string | undefined
  }

  const memory = openMemory()
  let words = $state("")
  let intent = $state<Intent | undefined>()
  let all = $state(false)
  let found = $state.raw<Found>()
  let sent = 0

  const search = action((api) =>
    Effect.map(
      api["memory.search"]({ project: memory.project, query: words, intent, all, limit: 50 }),
      ({ note, results }): Found => ({ items: results, note })
    )
  )
  const ask = action((api) =>
    Effect.map(api["memory.ask"]({ project: memory.project, question: words }), ({ answer, evidence, note }): Found => {
      // The note is addressed to an agent, and only what comes before its instruction concerns a person.
      const trouble = evidence.length > 0 ? note?.replace(/Answer from this evidence.*/, "") : undefined
      const alone = "This project has no chat model to write an answer, so here is the evidence, most relevant first."
      const isAlone = evidence.length > 0 && memory.status?.chat_model === null
      return { items: evidence, answer, note: trouble || (isAlone ? alone : undefined) }
    })
  )

  const send = async (how: typeof search): Promise<void> => {
    const turn = ++sent
    search.error = ask.error = undefined
    const outcome = await how.run()
    if (turn === sent) found = outcome?.value
  }
  const searchAgain = (): void => {
    const wasSearch = found !== undefined && found.answer === undefined
    if (wasSearch && words.trim() !== "") void send(search)
  }
  const onsubmit = (event: SubmitEvent): void => {
    event.preventDefault()
    void send(search)
  }

  $effect(() => {
    void memory.erasures
    untrack(searchAgain)
    found = undefined
  })

  const focus = (input: HTMLElement): void => input.focus()
</script>

<form role="search" {onsubmit}>
  <Toolbar>
    <input
      class="words"
      bind:value={words}
      aria-label="Words or a question"
      placeholder="Words or a question"
      {@attach focus}
    />
    <Button type="submit" kind="primary" icon="search" busy={search.busy}>Search</Button>
    <Button busy={ask.busy} onclick={() => send(ask)}>Ask</Button>
    <select bind:value={intent} aria-label="Intent" onchange={searchAgain}>
      <option value={undefined}>Any intent</option>
      {#each Intent.literals as name (name)}<option value={name}>{name.replace("_", " ")}</option>{/each}
    </select>
    <label><input type="checkbox" bind:checked={all} onchange={searchAgain} />Superseded too</label>
    {#if search.error ?? ask.error}<Notice tone="bad" text={search.error ?? ask.error ?? ""} />{/if}
    {#if found?.note}<Notice text={found.note} />{/if}
  </Toolbar>
</form>
{#if found}
  {const cited = $derived(new Set(found.items.map(({ id }) => id)))}
  {#if found.answer}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (what scrolls must be reachable by keyboard) -->
    <section aria-label="Answer" tabindex="0">
      <Markdown text={found.answer}>
        {#snippet words(text)}
          {#each text.split(/\b([\da-f]{12})\b/) as part}
            {#if cited.has(part)}<a class="mono" href={itemAddress(part)}>{part}</a>{:else}{part}{/if}
          {/each}
        {/snippet}
      </Markdown>
    </section>
  {/if}
  <List label="Results" items={found.items} empty={["Nothing in memory matches", "Try other words, or fewer filters."]}>
    {#snippet row(item)}
      <Row {...item}>
        <span class="truncate">{[item.source, item.ref ?? item.files[0]].filter(Boolean).join(" · ")}</span>
      </Row>
    {/snippet}
  </List>
{:else}
  <Empty title="Search by words and by meaning">
    Try an error message, a file or a topic. Ask also follows the links from the best matches.
  </Empty>
{/if}

<style>
  .words {
    flex: 1 1 170px;
  }
  section {
    flex: none;
    max-height: 45%;
    padding: 14px var(--gutter);
    overflow: auto;
    border-bottom: 1px solid var(--line);
    background: var(--sunken);
  }
</style>
