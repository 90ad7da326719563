/** The graph as sigma draws it. */
import Graph from "graphology"
import Sigma from "sigma"
import type { Settings } from "sigma/settings"
import type { Edge } from "../../../../src/domain/memory/chunk.ts"
import { colourOf } from "../kinds.ts"
import type { Positions, Shape } from "./layout.worker.ts"

export interface Knowledge {
  readonly nodes: ReadonlyArray<{ id: string; kind: string; label: string; at: string | null }>
  readonly edges: ReadonlyArray<Edge>
}

export interface Look {
  readonly isDark: boolean
  readonly visible: ReadonlySet<string>
  /** It and its neighbours stand out. */
  readonly chosen: string
}

export interface Picture {
  show(look: Look): void
  zoom(factor: number): void
  fit(): void
  close(): void
}

type Dot = { id: string; label: string; colour: string; x: number; y: number }

interface Listeners {
  onchoose(id: string): void
  onsettled(): void
  onfailed(): void
}

const LIGHT = { text: "#1a1b21", page: "#ffffff", edge: "#c2c5d0", faint: "#e9eaef", strong: "#7d8292" }
const DARK = { text: "#e7e8ed", page: "#111216", edge: "#3d414f", faint: "#24262e", strong: "#8a8f9f" }
const LONGEST_LABEL = 36

const shorten = (label: string): string =>
  label.length > LONGEST_LABEL ? `${label.slice(0, LONGEST_LABEL).toWellFormed()}…` : label

export const canDraw = (): boolean => {
  const context = document.createElement("canvas").getContext("webgl2")
  context?.getExtension("WEBGL_lose_context")?.loseContext()
  return context !== null
}

export const draw = (container: HTMLElement, { edges, nodes }: Knowledge, listeners: Listeners): Picture => {
  // Keyed by index, since a concept may be named anything.
  const indexes = new Map(nodes.map(({ id }, index) => [id, index]))
  const shape: Shape = {
    size: nodes.length,
    edges: edges.map(({ from, to }) => [indexes.get(from) ?? 0, indexes.get(to) ?? 0])
  }
  const graph = new Graph<Dot>({ type: "undirected" })
  nodes.forEach(({ id, kind, label }, index) =>
    graph.addNode(index, { id, label: shorten(label), colour: colourOf(kind), x: 0, y: 0 })
  )
  for (const [from, to] of shape.edges) if (from !== to) graph.mergeEdge(from, to)

  const radius = Math.max(1.6, Math.min(7, 90 / Math.sqrt(nodes.length)))
  const isSmall = nodes.length < 40
  let look: Look = { isDark: false, visible: new Set(), chosen: "" }
  let hasLinks = false
  let palette = LIGHT
  let centre: string | undefined
  let near = new Set<string>()
  let sigma: Sigma<Dot> | undefined

  /** Every label is shown only where there is room for all. */
  const spacing = (): Partial<Settings> =>
    isSmall && container.clientWidth > 600
      ? { labelGridCellSize: 40, autoRescaleContent: "labels" }
      : { labelGridCellSize: 260, autoRescaleContent: "positions" }

  const start = (): Sigma<Dot> =>
    new Sigma(graph, container, {
      settings: {
        allowInvalidContainer: true,
        itemSizesReference: "screen",
        enableCameraRotation: false,
        hideEdgesOnMove: graph.size > 3000,
        labelRenderedSizeThreshold: 0,
        labelDensity: 0.6,
        ...spacing(),
        minEdgeThickness: 1,
        nodePickingPadding: 4,
        stagePadding: 48
      },
      styles: { nodes: { x: { attribute: "x" }, y: { attribute: "y" }, cursor: "pointer" } },
      nodeReducer: (key, data, { colour, id, label }, { isHovered }) => {
        const isMarked = isHovered || key === centre
        const isFaint = centre !== undefined && !isMarked && !near.has(key)
        return {
          ...data,
          size: radius * Math.min(2, 0.8 + Math.sqrt(graph.degree(key)) / 5) + (isMarked ? 2 : 0),
          color: isFaint ? palette.faint : colour,
          visibility: look.visible.has(id) ? "visible" : "hidden",
          depth: isMarked || near.has(key) ? "topNodes" : "nodes",
          labelDepth: "topNodes",
          label: isFaint ? null : label,
          labelVisibility: isMarked || (near.has(key) && near.size < 9) ? "visible" : "auto",
          labelFont: "Inter, sans-serif",
          labelSize: 12,
          labelColor: palette.text,
          labelBackgroundColor: `${palette.page}d9`,
          labelBackgroundPadding: 2
        }
      },
      edgeReducer: (key, data) => {
        const ends = graph.extremities(key)
        const isNear = centre !== undefined && ends.includes(centre)
        const isShown = hasLinks && ends.every((end) => look.visible.has(graph.getNodeAttribute(end, "id")))
        return {
          ...data,
          size: isSmall || isNear ? 1 : 0.5,
          color: isNear ? palette.strong : centre === undefined ? palette.edge : palette.faint,
          depth: isNear ? "topEdges" : "edges",
          visibility: isShown ? "visible" : "hidden"
        }
      }
    }).on("clickNode", ({ node }) => listeners.onchoose(graph.getNodeAttribute(node, "id")))

  const worker = new Worker(new URL("layout.worker.ts", import.meta.url), { type: "module" })
  worker.addEventListener("error", listeners.onfailed)
  worker.addEventListener("message", ({ data: { isSettled, points } }: MessageEvent<Positions>) => {
    hasLinks = isSettled
    graph.updateEachNodeAttributes(
      (key, node) => ({ ...node, x: points[2 * Number(key)] ?? 0, y: points[2 * Number(key) + 1] ?? 0 }),
      { attributes: ["x", "y"] }
    )
    try {
      sigma = sigma?.refresh({ schedule: true }) ?? start()
    } catch {
      return listeners.onfailed()
    }
    if (isSettled) listeners.onsettled()
  })
  worker.postMessage(shape, [])

  // Sigma follows only the window's size, and a panel that opens changes the container's.
  const observer = new ResizeObserver(() => sigma?.resize().setSettings(spacing()))
  observer.observe(container)

  return {
    show: (next) => {
      look = next
      palette = next.isDark ? DARK : LIGHT
      centre = indexes.get(next.chosen)?.toString()
      near = new Set(centre === undefined ? [] : graph.neighbors(centre))
      sigma?.refresh({ schedule: true })
    },
    zoom: (factor) => void sigma?.getCamera().zoomIn({ factor }),
    fit: () => void sigma?.getCamera().reset(),
    close: () => {
      observer.disconnect()
      worker.terminate()
      sigma?.kill()
    }
  }
}
