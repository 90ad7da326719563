<script lang="ts">
  import { colourOf } from "./kinds.ts"

  const { kind }: { kind: string } = $props()
</script>

<span class="small" style:--colour={colourOf(kind)}>{kind}</span>

<style>
  span {
    flex: none;
    color: var(--muted);
    text-transform: capitalize;
    white-space: nowrap;
  }
  span::before {
    display: inline-block;
    width: 8px;
    height: 8px;
    margin-right: 6px;
    border-radius: 50%;
    background: var(--colour);
    content: "";
  }
</style>
