<script lang="ts">
  import { route } from "../shell/router.svelte.ts"
  import RunPage from "./RunPage.svelte"

  const id = $derived(route.parts[1] ?? "")
</script>

{#key id}<RunPage {id} />{/key}
