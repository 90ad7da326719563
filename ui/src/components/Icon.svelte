<!-- A decorative 16-pixel line icon. -->
<script lang="ts" module>
  const RING = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2"
  const PATHS = {
    dashboard: "M2.5 2.5h4v11h-4zM9.5 2.5h4v4h-4zM9.5 9.5h4v4h-4z",
    events: "M1.5 8h3l2-5 3 10 2-5h3",
    memory: "M8 2 2 5l6 3 6-3zM2 8l6 3 6-3M2 11l6 3 6-3",
    chat: "M2.5 3h11v8H7l-3 2.5V11H2.5z",
    keyboard: "M1.5 4h13v8h-13zM5 9.5h6M4.5 6.5h.01M7 6.5h.01M9.3 6.5h.01M11.6 6.5h.01",
    sun: "M8 5.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5M8 1.5V3M8 13v1.5M1.5 8H3M13 8h1.5M3.4 3.4l1 1M11.6 11.6l1 1M3.4 12.6l1-1M11.6 4.4l1-1",
    moon: "M13.5 9.5A6 6 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7",
    plus: "M8 3v10M3 8h10",
    close: "M4 4l8 8M12 4l-8 8",
    search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5l3 3",
    chevron: "M6 4l4 4-4 4",
    ring: RING,
    arc: "M8 2a6 6 0 1 1-6 6",
    check: `${RING}M5.5 8.2l1.8 1.8 3.2-3.7`,
    cross: `${RING}M6 6l4 4M10 6l-4 4`,
    pause: `${RING}M6.5 6v4M9.5 6v4`,
    clock: `${RING}M8 5v3l2 1.2`,
    minus: `${RING}M5.5 8h5`,
    alert: `${RING}M8 5v3.5M8 11h.01`,
    back: `${RING}M10.5 8h-5M7.5 6l-2 2 2 2`
  }
  export type IconName = keyof typeof PATHS
</script>

<script lang="ts">
  const { name }: { name: IconName } = $props()
</script>

<svg viewBox="0 0 16 16" width="16" height="16" aria-hidden="true" class={{ spins: name === "arc" }}>
  <path d={PATHS[name]} />
</svg>

<style>
  svg {
    display: block;
    flex: none;
    fill: none;
    stroke: currentColor;
    stroke-width: 1.4;
    stroke-linecap: round;
    stroke-linejoin: round;
  }
  .spins {
    animation: spin 1.1s linear infinite;
  }
  @keyframes spin {
    to {
      rotate: 360deg;
    }
  }
</style>
