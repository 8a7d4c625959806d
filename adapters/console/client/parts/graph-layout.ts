import { Graph as Dagre, layout, type Point } from "@dagrejs/dagre";
import type { Graph } from "../api.js";

export const NODE = { width: 188, height: 56 };
const MAX_LABEL_LENGTH = 16;
const CORNER = 14;

export interface Drawing {
  width: number;
  height: number;
  /** Top left corners. */
  places: Map<string, Point>;
  edges: (Graph["edges"][number] & { path: string; text: string; middle: Point })[];
}

/** Lays a graph out from top to bottom. `backLabel` goes on the edges that send a run back. */
export function layOut({ nodes, edges }: Graph, backLabel: string): Drawing {
  const graph = new Dagre({ multigraph: true }).setGraph({
    nodesep: 18,
    ranksep: 30,
    edgesep: 16,
    marginx: 6,
    marginy: 6,
  });
  for (const { id } of nodes) graph.setNode(keyOf(id), { ...NODE });
  const routed = edges.map((edge, index) => {
    const label = edge.back ? backLabel : (edge.label ?? "");
    const text = label.length > MAX_LABEL_LENGTH ? `${label.slice(0, MAX_LABEL_LENGTH)}…` : label;
    const room = text ? { width: widthOf(text), height: 18, labelpos: "c" } : {};
    // A back edge is laid out forwards, so that it cannot turn the order of the steps around.
    const [v, w] = edge.back ? [edge.to, edge.from] : [edge.from, edge.to];
    const handle = { v: keyOf(v), w: keyOf(w), name: String(index) };
    graph.setEdge(handle, { ...room, weight: edge.back ? 1 : 8 });
    return { edge, text, handle };
  });
  layout(graph);
  const cornerOf = (id: string): Point => {
    const { x, y } = graph.node(keyOf(id));
    return { x: x - NODE.width / 2, y: y - NODE.height / 2 };
  };
  return {
    width: graph.graph().width,
    height: graph.graph().height,
    places: new Map(nodes.map(({ id }) => [id, cornerOf(id)])),
    edges: routed.map(({ edge, text, handle }) => {
      const { points, x, y } = graph.edge(handle);
      return { ...edge, text, middle: { x, y }, path: rounded(edge.back ? points.toReversed() : points) };
    }),
  };
}

/** The library keeps nodes in plain objects, where a step called `constructor` would meet the prototype. */
const keyOf = (id: string): string => `step ${id}`;

const widthOf = (text: string): number => [...text].reduce((sum, letter) => sum + (letter > "\u2e80" ? 12 : 7), 12);

function rounded(points: Point[]): string {
  const toward = (from: Point, to: Point): string => {
    const share = Math.min(0.5, CORNER / Math.hypot(to.x - from.x, to.y - from.y));
    return `${from.x + (to.x - from.x) * share} ${from.y + (to.y - from.y) * share}`;
  };
  const parts = points.map((point, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    const at = `${point.x} ${point.y}`;
    if (!before) return `M${at}`;
    return after ? `L${toward(point, before)}Q${at} ${toward(point, after)}` : `L${at}`;
  });
  return parts.join("");
}
