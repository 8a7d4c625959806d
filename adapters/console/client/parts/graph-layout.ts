import { Graph as Dagre, layout, type Point } from "@dagrejs/dagre";
import type { Graph } from "../api.js";

export const NODE = { width: 188, height: 56 };
const SPACING = { nodesep: 18, ranksep: 42, edgesep: 16, marginx: 6, marginy: 6 };
const MAX_LABEL_LENGTH = 16;
/** The width of the lane, to the right of the steps, that an edge back takes. */
const LANE = 30;
const CORNER = 12;
/** How far from a row, and from a step's corner, an edge back keeps when it has to go round the step's neighbours. */
const DETOUR = 16;

type Edge = Graph["edges"][number];
type DrawnEdge = Edge & { path: string; text?: string; middle: Point };

export interface Drawing {
  width: number;
  height: number;
  centres: Map<string, Point>;
  edges: DrawnEdge[];
}

/** Lays a graph out from top to bottom. Edges back take no part in that, so they cannot upset the order of steps. */
export function layOut({ nodes, edges }: Graph, backLabel: string): Drawing {
  const graph = new Dagre({ multigraph: true }).setGraph({ ...SPACING });
  for (const { id } of nodes) graph.setNode(keyOf(id), { ...NODE });
  // The library lays a step's edges out from the right.
  const forward = edges.filter(({ back }) => !back).toReversed();
  const routed = forward.map((edge, index) => {
    const { label = "" } = edge;
    const text = label.length > MAX_LABEL_LENGTH ? `${label.slice(0, MAX_LABEL_LENGTH)}…` : label;
    const handle = { v: keyOf(edge.from), w: keyOf(edge.to), name: String(index) };
    graph.setEdge(handle, text ? { width: widthOf(text), height: 18, labelpos: "c" } : {});
    return { edge, text, handle };
  });
  layout(graph);
  const centreOf = (id: string): Point => graph.node(keyOf(id));

  const drawn = routed.map(({ edge, text, handle }): DrawnEdge => {
    const { points, x, y } = graph.edge(handle);
    const [from, to] = [centreOf(edge.from), centreOf(edge.to)];
    // Between neighbouring rows one curve will do, unless it has to pass through its label.
    const between: Point[] = text || points.length > 3 ? points.slice(1, -1) : [];
    const ends = { start: { x: from.x, y: from.y + NODE.height / 2 }, end: { x: to.x, y: to.y - NODE.height / 2 } };
    return { ...edge, text, middle: { x, y }, path: flowing([ends.start, ...between, ends.end]) };
  });
  const centres = new Map(nodes.map(({ id }) => [id, centreOf(id)]));
  let { width } = graph.graph();
  for (const [index, edge] of edges.filter(({ back }) => back).entries()) {
    const [from, to] = [centreOf(edge.from), centreOf(edge.to)];
    const passed = [...centres.values()].filter(({ y }) => y >= to.y && y <= from.y);
    const lane = Math.max(from.x, ...passed.map(({ x }) => x)) + NODE.width / 2 + LANE * (index + 1);
    const [out, home] = [wayToLane(from, lane, passed, -1), wayToLane(to, lane, passed, 1)];
    const path = rounded([...out, ...home.toReversed()]);
    drawn.push({ ...edge, text: backLabel, middle: { x: lane, y: (from.y + to.y) / 2 }, path });
    width = Math.max(width, lane + widthOf(backLabel) / 2);
  }
  return { width, height: graph.graph().height, centres, edges: drawn };
}

/** The library keeps nodes in plain objects, where a step called `constructor` would meet the prototype. */
const keyOf = (id: string): string => `step ${id}`;

const widthOf = (text: string): number => [...text].reduce((sum, letter) => sum + (letter > "\u2e80" ? 12 : 7), 12);

/** A path that runs straight down at each of its points. */
function flowing(points: Point[]): string {
  const parts = points.map(({ x, y }, index) => {
    const before = points[index - 1];
    if (!before) return `M${x} ${y}`;
    const reach = (y - before.y) * 0.7;
    return `C${before.x} ${before.y + reach} ${x} ${y - reach} ${x} ${y}`;
  });
  return parts.join("");
}

/** A line that passed behind a neighbour would seem to be the neighbour's, so it goes above (-1) or below (1) the row. */
function wayToLane({ x, y }: Point, lane: number, steps: Point[], side: -1 | 1): Point[] {
  const right = x + NODE.width / 2;
  const hasNeighbour = steps.some((other) => other.y === y && other.x > x);
  const start = hasNeighbour ? { x: right - DETOUR, y: y + (side * NODE.height) / 2 } : { x: right + 1, y };
  if (!hasNeighbour) return [start, { x: lane, y }];
  const level = start.y + side * DETOUR;
  return [start, { x: start.x, y: level }, { x: lane, y: level }];
}

/** Straight lines through the points, with round corners. */
function rounded(points: Point[]): string {
  const parts = points.map((point, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    if (!before || !after) return `${before ? "L" : "M"}${point.x} ${point.y}`;
    const towards = ({ x, y }: Point): string => {
      const reach = (distance: number): number => Math.sign(distance) * Math.min(CORNER, Math.abs(distance) / 2);
      return `${point.x + reach(x - point.x)} ${point.y + reach(y - point.y)}`;
    };
    return `L${towards(before)}Q${point.x} ${point.y} ${towards(after)}`;
  });
  return parts.join("");
}
