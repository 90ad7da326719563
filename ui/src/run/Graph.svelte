<!-- The run's steps from left to right, with an arrow back for each that has sent feedback. -->
<script lang="ts">
  import { needsApproval, unblocked } from "../../../src/domain/run/ready.ts"
  import type { Run } from "../../../src/domain/run/run.ts"
  import type { RunStatus, StepView } from "../../../src/domain/run/status.ts"
  import { duration } from "../../../src/domain/text.ts"
  import { layers, upstream } from "../../../src/domain/workflow/graph.ts"
  import { now } from "../components/format.ts"
  import Status, { toneOf } from "../components/Status.svelte"

  const { run, status }: { run: Run; status: RunStatus } = $props()

  const NODE = { width: 148, height: 48 }
  const GAP = { x: 32, y: 14 }
  const PADDING = 26

  const steps = $derived(run.steps)
  const columns = $derived(layers(steps))
  const tallest = $derived(Math.max(...columns.map(({ length }) => length)))
  const width = $derived(columns.length * (NODE.width + GAP.x) - GAP.x + 2 * PADDING)
  const height = $derived(tallest * (NODE.height + GAP.y) - GAP.y + 2 * PADDING)

  const places = $derived(
    new Map(
      columns.flatMap((column, across) =>
        column.map(({ id }, down) => [
          id,
          {
            x: PADDING + across * (NODE.width + GAP.x),
            y: PADDING + (down + (tallest - column.length) / 2) * (NODE.height + GAP.y)
          }
        ])
      )
    )
  )
  const at = (id: string): { x: number; y: number } => places.get(id) ?? { x: 0, y: 0 }

  /** Without those that a longer path implies. */
  const edges = $derived(
    steps.flatMap(({ after, id }) => {
      const implied = new Set(after.length > 1 ? after.flatMap((each) => [...upstream(steps, each)]) : [])
      return after
        .filter((from) => !implied.has(from))
        .map((from) => {
          const [start, end, middle] = [at(from), at(id), NODE.height / 2]
          const bend = end.x - GAP.x / 2
          return `M${start.x + NODE.width} ${start.y + middle}H${end.x - GAP.x}C${bend} ${start.y + middle} ${bend} ${end.y + middle} ${end.x} ${end.y + middle}`
        })
    })
  )

  const feedback = $derived(
    steps.flatMap(({ feedback_to, id }) => {
      if (feedback_to === undefined || !run.feedback.some(({ persona }) => persona === id)) return []
      const [start, end] = [at(id), at(feedback_to)]
      const [x, lane] = [end.x + NODE.width / 2, PADDING / 2]
      // It leaves by the gap to its left, which no step occupies.
      return `M${start.x} ${start.y + 12}q-8 0 -8 -8V${lane + 6}q0 -6 -6 -6H${x + 6}q-6 0 -6 6V${end.y - 1}m-4 -5l4 5 4 -5`
    })
  )

  const asking = $derived(run.pause === "approval" ? unblocked(run).find(needsApproval)?.id : undefined)
  const stateOf = (step: StepView): string => (step.id === asking ? "paused" : step.status)

  // A graph that is wider than the page keeps the step under way in view.
  let viewport: HTMLElement
  let visible = $state(0)
  const current = $derived(status.steps.find((step) => !["passed", "skipped", "pending"].includes(stateOf(step)))?.id)
  const middle = $derived(current === undefined ? undefined : at(current).x + NODE.width / 2)
  $effect(() => {
    if (middle !== undefined) viewport.scrollLeft = middle - visible / 2
  })

  const caption = ({ ended_at, id, started_at, status: state, summary }: StepView): string => {
    if (id === asking) return "needs approval"
    if (started_at === null || state === "pending" || state === "waiting") return state
    const took = duration((ended_at === null ? now() : Date.parse(ended_at)) - Date.parse(started_at))
    return `${took} · ${state === "running" ? (summary ?? state) : state}`
  }
</script>

<section aria-label="Graph" bind:this={viewport} bind:clientWidth={visible}>
  <div class="canvas" style:width="{width}px" style:height="{height}px">
    <svg {width} {height} aria-hidden="true">
      {#each edges as d}<path {d} />{/each}
      {#each feedback as d}<path class="feedback" {d} />{/each}
    </svg>
    {#each status.steps.filter(({ id }) => places.has(id)) as step (step.id)}
      <a
        href="/runs/{run.id}/output?step={encodeURIComponent(step.id)}"
        class={["row", stateOf(step)]}
        title={step.summary ?? step.id}
        data-tone={toneOf(stateOf(step))}
        style:left="{at(step.id).x}px"
        style:top="{at(step.id).y}px"
        style:width="{NODE.width}px"
        style:height="{NODE.height}px"
      >
        <Status status={stateOf(step)} />
        <span class="grow">
          <b class="truncate">{step.id}</b>
          <small class="muted truncate">{caption(step)}</small>
        </span>
      </a>
    {/each}
  </div>
</section>

<style>
  section {
    flex: none;
    max-height: 440px;
    overflow: auto;
    border: 1px solid var(--line);
    border-radius: 8px;
    background: radial-gradient(var(--line) 1px, transparent 1px) 0 0 / 14px 14px var(--sunken);
  }
  .canvas {
    position: relative;
    margin: 0 auto;
  }
  svg {
    display: block;
    fill: none;
    stroke: var(--line-strong);
    stroke-width: 1.5;
    stroke-linecap: round;
    stroke-linejoin: round;
  }
  .feedback {
    stroke: var(--warn);
    stroke-width: 1.2;
  }
  a {
    position: absolute;
    gap: 7px;
    padding: 0 6px 0 9px;
    border: 1px solid var(--line-strong);
    border-radius: 8px;
    background: var(--raised);
    color: inherit;
    line-height: 1.35;
    text-decoration: none;
  }
  a:hover,
  .running,
  .paused,
  .failed,
  .rejected {
    border-color: var(--tone);
  }
  .running {
    box-shadow: 0 0 0 3px var(--tone-soft);
  }
  .pending,
  .skipped {
    border-style: dashed;
    color: var(--muted);
  }
  b,
  small {
    display: block;
  }
  b {
    font-size: 12.5px;
    font-weight: 550;
  }
  small {
    font-size: 11px;
    font-variant-numeric: tabular-nums;
  }
</style>
