/**
 * Lays a graph out off the page's thread, and posts the positions.
 * The library's own worker is made from a blob, which the content security policy refuses.
 */
import Graph from "graphology"
import forceAtlas2 from "graphology-layout-forceatlas2"

export interface Shape {
  readonly size: number
  /** Pairs of node indexes. */
  readonly edges: ReadonlyArray<readonly [number, number]>
}

export interface Positions {
  /** The x and y of each node in turn. */
  readonly points: Float32Array
  readonly isSettled: boolean
}

/** Each drawing of a large graph holds up the page, so it gets one early sketch and then the result. */
const LARGE = 2000
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5))

addEventListener("message", ({ data: { edges, size } }: MessageEvent<Shape>) => {
  const graph = new Graph<{ x: number; y: number }>({ type: "undirected" })
  // A spiral, so that the same memory always gives the same picture.
  for (let node = 0; node < size; node++) {
    const radius = 10 * Math.sqrt(node)
    graph.addNode(node, { x: radius * Math.cos(node * GOLDEN_ANGLE), y: radius * Math.sin(node * GOLDEN_ANGLE) })
  }
  for (const [from, to] of edges) graph.mergeEdge(from, to)

  const settings = { ...forceAtlas2.inferSettings(size), barnesHutOptimize: size > 500, barnesHutTheta: 1, slowDown: 2 }
  const advance = (iterations: number, isSettled: boolean): void => {
    forceAtlas2.assign(graph, { iterations, settings })
    const points = Float32Array.from(graph.mapNodes((_, { x, y }) => [x, y]).flat())
    postMessage({ points, isSettled } satisfies Positions, { transfer: [points.buffer] })
  }
  if (size > LARGE) advance(20, false)
  advance(size > LARGE ? 100 : 240, true)
})
