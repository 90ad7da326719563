<script lang="ts">
  import Dialog from "../components/Dialog.svelte"
  import Icon from "../components/Icon.svelte"
  import { route } from "./router.svelte.ts"
  import { shortcut, shortcuts } from "./shortcuts.svelte.ts"
  import { theme } from "./theme.svelte.ts"

  const SCREENS = [
    { path: "", label: "Dashboard", icon: "dashboard", key: "d" },
    { path: "events", label: "Events", icon: "events", key: "e" },
    { path: "memory", label: "Memory", icon: "memory", key: "m" },
    { path: "chat", label: "Chat", icon: "chat", key: "c" }
  ] as const

  let isHelping = $state(false)
  const current = $derived(SCREENS.find(({ path }) => path === route.parts[0]) ?? SCREENS[0])

  for (const { key, label, path } of SCREENS) shortcut(`g ${key}`, `Go to ${label}`, () => route.go(`/${path}`))
  shortcut("t", "Switch between light and dark", theme.toggle)
  shortcut("?", "List the shortcuts", () => (isHelping = true))
</script>

<nav aria-label="Screens">
  <div class="brand wide"><img src="/icon.svg" alt="" width="20" height="20" />Rick</div>
  {#each SCREENS as screen (screen.path)}
    <a href="/{screen.path}" aria-current={screen === current ? "page" : undefined}>
      <Icon name={screen.icon} />{screen.label}
    </a>
  {/each}
  <span class="grow wide"></span>
  <button class="wide" onclick={() => (isHelping = true)}><Icon name="keyboard" />Shortcuts</button>
  <button onclick={theme.toggle}><Icon name={theme.isDark ? "sun" : "moon"} />{theme.isDark ? "Light" : "Dark"}</button>
</nav>

{#if isHelping}
  <Dialog title="Keyboard shortcuts" onclose={() => (isHelping = false)}>
    <dl>
      {#each shortcuts as entry (entry)}
        <dt>{entry.label}</dt>
        <dd>
          {#each entry.keys.split(" ") as key}<kbd>{key}</kbd>{/each}
        </dd>
      {/each}
    </dl>
  </Dialog>
{/if}

<style>
  nav {
    display: flex;
    flex: none;
    flex-direction: column;
    gap: 2px;
    width: 176px;
    padding: 8px;
    border-right: 1px solid var(--line);
    background: var(--sunken);
  }
  .brand,
  a,
  button {
    display: flex;
    align-items: center;
    gap: 9px;
    height: 30px;
    padding: 0 9px;
    border-radius: var(--radius);
    color: var(--muted);
    font-weight: 500;
    text-decoration: none;
  }
  .brand {
    height: 36px;
    margin-bottom: 8px;
    padding-left: 7px;
    color: var(--text);
    font-size: 14px;
    font-weight: 650;
  }
  a:hover,
  button:hover,
  a[aria-current] {
    background: var(--hover);
    color: var(--text);
  }
  dl {
    display: grid;
    grid-template-columns: 1fr auto;
    gap: 8px;
  }
  dd {
    display: flex;
    justify-content: end;
    gap: 4px;
  }
  @media (max-width: 720px) {
    nav {
      flex-direction: row;
      width: auto;
      padding: 4px;
      border-top: 1px solid var(--line);
      border-right: 0;
    }
    a,
    button {
      flex: 1;
      flex-direction: column;
      justify-content: center;
      gap: 2px;
      height: 46px;
      padding: 0;
      font-size: 11px;
    }
  }
</style>
