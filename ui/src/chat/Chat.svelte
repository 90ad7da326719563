<!-- The conversation that the server holds for the project. The page keeps nothing but a draft. -->
<script lang="ts">
  import { applyUpdate, type Entry } from "../../../src/domain/chat/conversation.ts"
  import { runIdsIn } from "../../../src/domain/chat/runIds.ts"
  import { plural } from "../../../src/domain/text.ts"
  import { action, follow, query } from "../api/client.svelte.ts"
  import { connection } from "../api/connection.svelte.ts"
  import Badge from "../components/Badge.svelte"
  import Empty from "../components/Empty.svelte"
  import { baseName } from "../components/format.ts"
  import Icon from "../components/Icon.svelte"
  import Loaded from "../components/Loaded.svelte"
  import Markdown from "../components/Markdown.svelte"
  import Message from "../components/Message.svelte"
  import Notice from "../components/Notice.svelte"
  import Page from "../components/Page.svelte"
  import CallCard from "./CallCard.svelte"
  import Composer from "./Composer.svelte"
  import RunLinks from "./RunLinks.svelte"

  const project = $derived(connection.opener.project)
  let entries = $state.raw<ReadonlyArray<Entry>>([])
  let isFirstUpdate = true
  const live = follow(
    (api) => {
      isFirstUpdate = true
      return api.chatWatch({ project })
    },
    (update) => {
      entries = applyUpdate(isFirstUpdate ? [] : entries, update)
      isFirstUpdate = false
    }
  )
  const setup = query((api) => api.chatSetup({ project, path: connection.opener.path }))
  const send = action((api, text: string, message_id: string) =>
    api.chatSend({ ...connection.opener, message_id, text })
  )
  const stop = action((api) => api.chatStop({ project }))

  const runs = $derived(runIdsIn(entries))
  const busy = $derived(live.value?.busy ?? false)
  const isThinking = $derived(
    busy && !entries.some((entry) => entry.kind === "call" && (entry.state === "asking" || entry.state === "running"))
  )

  let scroller = $state<HTMLElement>()
  let composer = $state<Composer>()

  const submit = async (text: string, id: string): Promise<boolean> => {
    // The settings may have changed, and the header must name the model that gets this message.
    setup.reload()
    scroller?.scrollTo({ top: 0 })
    stop.error = undefined
    return (await send.run(text, id)) !== undefined
  }
</script>

{#snippet words(text: string)}<RunLinks {text} {runs} />{/snippet}

<Page title="Chat">
  {#snippet actions()}
    {#if setup.value}
      {const { model, note, project: path } = $derived(setup.value)}
      <div class="row about">
        {#if path}<span class="muted truncate" title={path}>{baseName(path)}</span>{/if}
        <span class="truncate" title={note}><Badge tone={model ? "accent" : "warn"}>{model ?? "No model"}</Badge></span>
      </div>
    {/if}
  {/snippet}

  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div class="body" role="log" aria-label="Conversation" tabindex="0" bind:this={scroller}>
    <div class="column stack">
      <Loaded query={live}>
        {#each entries as entry (entry.id)}
          {#if entry.kind === "call"}
            <CallCard call={entry} {project} {runs} onDecided={() => composer?.focus()} />
          {:else if entry.kind === "user"}
            <p class="user"><span class="unseen">You:</span>{@render words(entry.text)}</p>
          {:else if entry.kind === "error"}
            <Notice tone="bad" text={entry.text} />
          {:else}
            <div class={{ muted: entry.kind === "notice" }}><Markdown text={entry.text} {words} /></div>
          {/if}
        {:else}
          <Empty title={setup.value?.model === null ? "Commands work without a model" : "Ask about runs and memory"}>
            <div class="stack">
              <p>
                Every tool call is shown, and one that changes anything waits for you. Type <kbd>/</kbd> for commands.
              </p>
              {#if setup.value}
                <p class="note"><Message text={setup.value.note} /></p>
              {/if}
            </div>
          </Empty>
        {/each}
        {#if isThinking}
          <p class="row muted"><Icon name="arc" /> Working…</p>
        {/if}
      </Loaded>
    </div>
  </div>

  <footer>
    <div class="column">
      <Composer
        bind:this={composer}
        {busy}
        {submit}
        stop={stop.run}
        error={send.error ?? stop.error ?? setup.error}
        limit={setup.value?.model ? `At most ${plural(setup.value.max_rounds, "round")} of tool calls a message` : ""}
      />
    </div>
  </footer>
</Page>

<style>
  /* Reversed, so that it stays at its end while it grows, unless the reader has scrolled up. */
  .body {
    display: flex;
    flex-direction: column-reverse;
  }
  .column {
    position: relative;
    flex: none;
    width: 100%;
    max-width: 780px;
    margin: 0 auto auto;
  }
  .user {
    align-self: flex-end;
    max-width: 85%;
    margin-top: 8px;
    padding: 6px 12px;
    border-radius: 10px;
    background: var(--hover);
    white-space: pre-wrap;
  }
  .user,
  .note {
    overflow-wrap: anywhere;
  }
  .about {
    min-width: 0;
  }
  footer {
    padding: 8px var(--gutter) 12px;
  }
</style>
