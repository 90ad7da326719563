<!--
  The shell: navigation, the state of the connection, and the screen that the path's first part names.
  A screen takes no props, reads `route`, and fills the space that it is given, usually with a <Page>.
  Shared parts are in ../components, colours and utility classes in ../theme.css, and the server in ../api/client.svelte.ts.
-->
<script lang="ts">
  import type { Component } from "svelte"
  import { connection } from "../api/connection.svelte.ts"
  import Button from "../components/Button.svelte"
  import Empty from "../components/Empty.svelte"
  import Loading from "../components/Loading.svelte"
  import Notice from "../components/Notice.svelte"
  import Dashboard from "../dashboard/Dashboard.svelte"
  import Navigation from "./Navigation.svelte"
  import { followLink, route } from "./router.svelte.ts"
  import { onKey } from "./shortcuts.svelte.ts"

  const LAZY: Readonly<Record<string, () => Promise<{ default: Component }>>> = {
    runs: () => import("../run/Run.svelte"),
    events: () => import("../events/Events.svelte"),
    memory: () => import("../memory/Memory.svelte"),
    chat: () => import("../chat/Chat.svelte")
  }

  const load = $derived(LAZY[route.parts[0] ?? ""])
</script>

<svelte:window onpopstate={() => route.sync()} onkeydown={onKey} onclick={followLink} />

{#if connection.state === "signed out"}
  <main class="alone">
    <img src="/icon.svg" alt="" width="40" height="40" />
    <h1>{connection.isLinkSpent ? "This link has been used or has expired" : "You are signed out"}</h1>
    <p class="muted">Run <code>rick ui</code> in a terminal to sign in.</p>
  </main>
{:else}
  <div class="app">
    <Navigation />
    <main>
      {#if connection.state === "lost"}
        <div class="lost">
          <Notice tone="warn" text="Disconnected, and trying again. If the server has stopped, run `rick ui`." />
        </div>
      {/if}
      <!-- Keyed, so that a screen that has failed does not stand in for the next one. -->
      {#key load}
        <svelte:boundary onerror={(error) => console.error(error)}>
          {#if load === undefined}
            <Dashboard />
          {:else}
            {#await load()}
              <Loading />
            {:then { default: Screen }}
              <Screen />
            {:catch}
              <Empty title="This screen could not be loaded">Rick may have been updated. Reload the page.</Empty>
            {/await}
          {/if}
          {#snippet failed(error, reset)}
            <Empty title="This screen hit an error">
              <p>{error instanceof Error ? error.message : error}</p>
              <p>Your runs are not affected.</p>
              <Button onclick={reset}>Try again</Button>
            </Empty>
          {/snippet}
        </svelte:boundary>
      {/key}
    </main>
  </div>
{/if}

<style>
  .app {
    display: flex;
    height: 100dvh;
  }
  main {
    display: flex;
    flex: 1;
    flex-direction: column;
    min-width: 0;
    min-height: 0;
  }
  .alone {
    align-items: center;
    justify-content: center;
    gap: 12px;
    height: 90dvh;
    padding: 24px;
    text-align: center;
  }
  .lost {
    padding: 8px var(--gutter) 0;
  }
  @media (max-width: 720px) {
    .app {
      flex-direction: column-reverse;
    }
  }
</style>
