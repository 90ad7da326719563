<!-- How long ago, kept up to date, with the exact time as its tooltip. -->
<script lang="ts">
  import { ago, now } from "./format.ts"

  const { at }: { at: string } = $props()
</script>

<time datetime={at} title={new Date(at).toString()}>{ago(now() - Date.parse(at))}</time>
