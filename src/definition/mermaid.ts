import type { Plan, Step } from "./plan.js";

const SHAPES: Partial<Record<Step["kind"], [string, string]>> = {
  agent: ["([", "])"],
  gate: ["{{", "}}"],
  repeat: ["{", "}"],
  capability: ["[/", "/]"],
  workflow: ["[[", "]]"],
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
    const title = `${step.id}: ${"call" in step ? step.call : step.kind}`;
    edges.push(...step.needs.map((need) => `${keyOf(need)} --> ${key}`));
    if (step.kind === "gate" && step.reviseTo) edges.push(`${key} -. revise .-> ${keyOf(step.reviseTo)}`);
    if (step.kind === "repeat") edges.push(`${key} -. repeat .-> ${keyOf(step.from)}`);
    if (step.kind === "map") return group(key, title, step.do.flatMap(draw));
    if (step.kind === "switch") {
      const cases = [...step.cases, ...(step.default ? [{ value: "default", steps: step.default }] : [])];
      return group(
        key,
        title,
        cases.flatMap(({ value, steps }, index) => group(`${key}c${index}`, value || " ", steps.flatMap(draw))),
      );
    }
    const [open, close] = SHAPES[step.kind] ?? ["[", "]"];
    return [`${key}${open}${label(title)}${close}`];
  }

  const nodes = [
    ...plan.steps.flatMap(draw),
    ...(plan.onFailure.length > 0 ? group("failure", "on failure", plan.onFailure.flatMap(draw)) : []),
  ];
  return ["flowchart TD", ...[...nodes, ...edges].map((line) => `  ${line}`)].join("\n");
}
