<!-- Tabs are links, so each has an address and the back button works. -->
<script lang="ts">
  interface Tab {
    readonly label: string
    readonly href: string
    readonly current: boolean
    readonly count?: number | string | undefined
  }

  const { label, tabs }: { label: string; tabs: ReadonlyArray<Tab> } = $props()
</script>

<nav aria-label={label}>
  {#each tabs as tab (tab.label)}
    <a href={tab.href} aria-current={tab.current ? "page" : undefined}>
      {tab.label}
      {#if tab.count}<span class="muted small">{tab.count}</span>{/if}
    </a>
  {/each}
</nav>

<style>
  nav {
    display: flex;
    flex: none;
    gap: 20px;
    padding: 0 var(--gutter);
    overflow-x: auto;
    box-shadow: inset 0 -1px var(--line);
    scrollbar-width: none;
  }
  a {
    padding: 9px 0 8px;
    border-bottom: 2px solid transparent;
    color: var(--muted);
    font-weight: 500;
    text-decoration: none;
    white-space: nowrap;
  }
  a:hover,
  a[aria-current] {
    color: var(--text);
  }
  a[aria-current] {
    border-color: var(--accent);
  }
  span {
    margin-left: 2px;
  }
</style>
