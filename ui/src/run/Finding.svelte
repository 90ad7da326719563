<script lang="ts">
  import { isStanding, type TrackedFinding } from "../../../src/domain/review/ledger.ts"
  import { blocks } from "../../../src/domain/review/verdict.ts"
  import { clip } from "../../../src/domain/text.ts"
  import Badge from "../components/Badge.svelte"

  /** With `diffOf`, its place links to that run's diff. */
  const { diffOf, finding }: { finding: TrackedFinding; diffOf?: string } = $props()

  const place = $derived([finding.file, finding.line].filter((part) => part !== undefined).join(":"))
  const tone = $derived(isStanding(finding) ? (blocks(finding) ? "bad" : "warn") : "neutral")
</script>

<article class="card" aria-label="Finding {finding.id}">
  <div class="row wrap small">
    <Badge {tone}>{finding.severity}</Badge>
    <span class="muted grow">{finding.persona}</span>
    <Badge tone={finding.state === "resolved" ? "good" : "neutral"}>{finding.state}</Badge>
  </div>
  <p>{clip(finding.description, 1500)}</p>
  {#if finding.dispute}<p class="muted">Disputed: {finding.dispute}</p>{/if}
  {#if finding.file && diffOf}
    <a class="mono" href="/runs/{diffOf}/diff?finding={encodeURIComponent(finding.id)}">{place}</a>
  {:else if finding.file}
    <span class="mono muted">{place}</span>
  {/if}
</article>

<style>
  article {
    display: grid;
    gap: 5px;
    padding: 10px 12px;
  }
  p {
    white-space: pre-wrap;
  }
</style>
