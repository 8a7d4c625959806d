import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Graph, Step } from "../api.js";
import { progressOf, tryLabels } from "../format.js";
import { say } from "../preferences.js";
import { here } from "../route.js";
import { layOut, NODE } from "./graph-layout.js";
import { Icon } from "./icon.js";
import { LOOKS, Meter, StatusDot, statusOfStep, Took } from "./status.js";

/** A larger graph takes seconds to lay out and cannot be read anyway, so its steps are listed. */
const MAX_DRAWN_NODES = 150;
/** A graph that would have to shrink further scrolls instead. */
const SMALLEST_SCALE = 0.7;

interface Props {
  graph: Graph;
  /** A run's steps, which make each node a link. A preview has none. */
  steps?: Step[];
  selected?: string;
}

export function GraphView({ graph, steps, selected }: Props) {
  const states = new Map(steps?.map((step) => [step.key, step]));
  const { onFailure } = graph;
  // A run has the steps for a failure only once they have begun.
  const showsFailure = onFailure && (!steps || onFailure.nodes.some(({ id }) => states.has(id)));
  const draw = (part: Graph) =>
    part.nodes.length > MAX_DRAWN_NODES ? (
      <div class="node-list">
        {part.nodes.map((node) => (
          <StepNode key={node.id} node={node} step={states.get(node.id)} isSelected={node.id === selected} />
        ))}
      </div>
    ) : (
      <Picture graph={part} {...{ states, selected }} />
    );
  return (
    <section class={steps ? "graph of-run" : "graph"} aria-label={say().graph}>
      {draw(graph)}
      {showsFailure && <h3>{steps ? say().onFailure : say().ifItFails}</h3>}
      {showsFailure && draw(onFailure)}
    </section>
  );
}

function Picture({ graph, states, selected }: Omit<Props, "steps"> & { states: Map<string, Step> }) {
  const { again, branches } = say();
  const worded = {
    nodes: graph.nodes,
    edges: graph.edges.map((edge) => (edge.branch ? { ...edge, label: branches[edge.branch] } : edge)),
  };
  const { width, height, centres, edges } = useMemo(() => layOut(worded, again), [JSON.stringify(worded), again]);
  const frame = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState(width);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && setRoom(entry.contentRect.width));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  const zoom = Math.max(SMALLEST_SCALE, Math.min(1, Math.floor(room) / width));
  const isTaken = (id: string): boolean => !["pending", "skipped"].includes(states.get(id)?.status ?? "pending");
  const branched = new Set(edges.filter(({ label, to }) => label !== undefined && isTaken(to)).map(({ from }) => from));
  // The edge with no label that leaves a switch stands for its empty cases.
  const isFollowed = ({ from, to, label }: Graph["edges"][number]): boolean =>
    isTaken(from) && isTaken(to) && (label !== undefined || !branched.has(from));

  return (
    <div class="scroll" ref={frame}>
      <div class="picture" style={{ width: `${width}px`, height: `${height}px`, zoom }}>
        <svg width={width} height={height} aria-hidden="true">
          <marker id="arrow" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="5" markerHeight="5" orient="auto">
            <path d="M0 0 8 4 0 8z" />
          </marker>
          {edges.map(({ from, to, label, back, path, text, middle }) => (
            <g
              key={`${path} ${text}`}
              class={back ? "edge back" : isFollowed({ from, to, label }) ? "edge taken" : "edge"}
            >
              <path d={path} marker-end={back ? "url(#arrow)" : undefined} />
              {text && <text {...middle}>{text}</text>}
            </g>
          ))}
        </svg>
        {graph.nodes.map((node) => {
          const { x, y } = centres.get(node.id) ?? { x: 0, y: 0 };
          const style = { left: `${x}px`, top: `${y}px`, width: `${NODE.width}px`, height: `${NODE.height}px` };
          return (
            <div key={node.id} class="slot" style={style}>
              <StepNode node={node} step={states.get(node.id)} isSelected={node.id === selected} />
            </div>
          );
        })}
      </div>
    </div>
  );
}

function StepNode({ node, step, isSelected }: { node: Graph["nodes"][number]; step?: Step; isSelected: boolean }) {
  const words = say();
  const about = step?.count
    ? progressOf(step.count)
    : [
        node.detail || words.kinds[node.kind],
        ...(node.remarks ?? []).map(({ kind, subject }) => words.remarks[kind](subject)),
      ].join(" · ");
  const content = (
    <>
      <span class="kind">
        <Icon name={node.kind} />
      </span>
      <span class="label">
        <strong>{step?.title ?? node.id}</strong>
        <small>
          {about}
          {step && !step.count && step.kind !== "gate" && <Took of={step} />}
        </small>
      </span>
    </>
  );
  if (!step)
    return (
      <div class="node" title={`${node.id} · ${about}`}>
        {content}
      </div>
    );
  return (
    <a
      class={`node ${LOOKS[statusOfStep(step)][0]} is-${step.awaits ? "waiting" : step.status}`}
      href={here({ tab: "steps", step: step.key })}
      title={[node.id, step.title, about, step.observation?.label].filter(Boolean).join(" · ")}
      aria-current={isSelected || undefined}
    >
      {content}
      <StatusDot of={statusOfStep(step)} />
      <span class="badges">
        {step.observation && (
          <span>
            <Icon name="eye" />
          </span>
        )}
        {tryLabels(step)
          .slice(0, 1)
          .map((label) => (
            <span key={label}>{label}</span>
          ))}
      </span>
      {step.count && <Meter count={step.count} />}
    </a>
  );
}
