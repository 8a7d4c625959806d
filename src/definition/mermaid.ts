import type { Plan, Step } from "./plan.js";
import type { Remark, Shape } from "./step-kinds/step-kind-port.js";
import { drawnLists, kindOf } from "./step-kinds/table.js";

const BRACKETS: Record<Shape, [open: string, close: string]> = {
  box: ["[", "]"],
  rounded: ["([", "])"],
  hexagon: ["{{", "}}"],
  diamond: ["{", "}"],
  slanted: ["[/", "/]"],
  double: ["[[", "]]"],
};

/** Mermaid reads `#35;` as a character, which keeps names from being syntax. */
const label = (text: string): string =>
  `"${text.replace(/["#&<>`|\\\n]/g, (character) => `#${character.codePointAt(0)};`)}"`;

export function toMermaid(plan: Plan): string {
  const keys = new Map<string, string>();
  const keyOf = (id: string): string => keys.get(id) ?? keys.set(id, `s${keys.size}`).get(id) ?? "";
  const edges: string[] = [];
  const group = (key: string, title: string, lines: string[]): string[] => [
    `subgraph ${key} [${label(title)}]`,
    ...lines.map((line) => `  ${line}`),
    "end",
  ];

  function draw(step: Step): string[] {
    const key = keyOf(step.id);
    const kind = kindOf(step);
    const { shape, calls, back, remarks = [] } = kind.graph(step);
    const title = `${step.id}: ${calls ?? step.kind}${step.when ? " (if)" : ""}`;
    edges.push(...step.needs.map((need) => `${keyOf(need)} --> ${key}`));
    if (back) edges.push(`${key} -. ${back.label} .-> ${keyOf(back.to)}`);
    const lists = drawnLists(step)?.flatMap(({ branch, steps }, index) => {
      const lines = steps.flatMap(draw);
      return branch === undefined ? lines : group(`${key}c${index}`, branch || " ", lines);
    });
    if (lists?.length) return group(key, title, lists);
    const [open, close] = BRACKETS[shape];
    return [`${key}${open}${label([title, ...remarks.map(remarkText)].join(", "))}${close}`];
  }

  const nodes = [
    ...plan.steps.flatMap(draw),
    ...(plan.onFailure.length > 0 ? group("failure", "on failure", plan.onFailure.flatMap(draw)) : []),
  ];
  return ["flowchart TD", ...[...nodes, ...edges].map((line) => `  ${line}`)].join("\n");
}

const remarkText = ({ kind, subject }: Remark): string => `${kind === "check" ? "check:" : "continues"} ${subject}`;
