<!-- Appears only if the wait is long enough to notice. -->
<script lang="ts">
  import Icon from "./Icon.svelte"
</script>

<div class="row muted" role="status"><Icon name="arc" />Loading…</div>

<style>
  div {
    justify-content: center;
    padding: 56px 16px;
    animation: wait 0.3s;
  }
  @keyframes wait {
    from,
    to {
      visibility: hidden;
    }
  }
</style>
