import * as z from "zod/mini";
import type { Place, Restated } from "../document/place.js";
import { read, reportType } from "../document/read.js";
import { checkExpression } from "../expressions/check.js";
import { isName } from "../references.js";
import { suggest } from "../suggest.js";
import type { NativeWorkflow } from "./native-workflow.js";

const START = "$START";
const END = "$END";
const MAX_ROUNDS = 10;
const CHAIN = "each role leads on to one other, and may lead back on a condition";
const edgeSchema = z.object({ role: z.string(), condition: z.optional(z.string()) });

interface Edge {
  place: Place;
  to: string;
  /** JSONata. */
  test?: string;
}

export function readRoleGraph(root: Place): NativeWorkflow {
  const graph = root.get("graph");
  const roles = root.get("roles");
  const edges = new Map(
    graph.entries().map((from) => [from.name, from.items().flatMap((edge) => readEdge(edge, root))]),
  );
  const chain: string[] = [];
  const steps: Restated[] = [];
  if (!graph.isMap) reportType(graph, "a mapping of roles to their edges");

  for (let role: string | undefined = START; role !== undefined && role !== END; ) {
    const leaving: Edge[] = edges.get(role) ?? [];
    const onward: Edge[] = leaving.filter(({ to }) => !chain.includes(to));
    const last = leaving.at(-1);
    const refuse = ({ place, to }: Edge, fault: string): undefined =>
      place.error(`the edge ${role} -> ${to} ${fault}`, CHAIN);
    if (!last) graph.get(role).error(`no edge leaves ${role}`, CHAIN);
    else if (onward[1]) refuse(onward[0]?.test ? onward[0] : onward[1], "makes the graph branch");
    else if (!onward[0]) refuse(last, `leaves no way to reach ${END}`);
    else if (last.test) refuse(last, "has a condition, and no edge follows for when it is false");
    for (const edge of leaving.slice(0, -1))
      if (!edge.test) refuse(edge, "has no condition, so the edges after it are never taken");
    for (const [index, edge] of leaving.entries()) {
      if (chain.includes(edge.to)) steps.push(...wayBack(edge, leaving.slice(0, index), chain, roles));
    }
    role = onward[0]?.to;
    if (role === undefined || role === END) break;
    steps.push(roles.get(role).restate({ id: role, kind: "agent", role, prompt: promptAfter(chain, roles) }));
    chain.push(role);
  }
  // After any other fault the chain is cut short, and every role past it would look unreachable.
  if (root.source.diagnostics.length === 0) {
    const unreached = graph.entries().filter(({ name }) => name !== START && !chain.includes(name));
    for (const { name, key } of unreached) key.error(`no edge leads to "${name}"`, CHAIN);
  }

  const kept = root.entries().filter(({ name }) => !["graph", "conditions"].includes(name.toLowerCase()));
  const native = root.restate({
    inputs: [{ name: "prompt", required: true, description: "What the roles are to work on" }],
    ...Object.fromEntries(kept.map((field) => [field.name, field])),
    sequential: true,
    steps,
  });
  return { root: native, name: root.get("name").text };
}

function readEdge(place: Place, root: Place): Edge[] {
  const { role, condition } = read(place, edgeSchema) ?? {};
  if (role === undefined) return [];
  const [roles, conditions] = [root.get("roles"), root.get("conditions")].map((table) =>
    table.entries().map(({ name }) => name),
  );
  if (role !== END && !roles?.includes(role))
    place.get("role").error(`no role is called "${role}"`, suggest(role, [...(roles ?? []), END]));
  else if (!isName(role)) place.get("role").error("a role in a graph is named with letters, digits, _ and -");
  if (!condition) return [{ place, to: role }];
  const expression = root.get("conditions", condition, "expression");
  if (!conditions?.includes(condition))
    place.get("condition").error(`no condition is called "${condition}"`, suggest(condition, conditions ?? []));
  else if (expression.text === undefined) reportType(expression, "string");
  else checkExpression(expression, [expression.text], ["start", "steps"]);
  return [{ place, to: role, test: expression.text ?? "false" }];
}

const outputOf = (role: string, roles: Place): string | undefined =>
  roles.get(role, "outputSchema").exists ? `{{steps.${role}.outputs}}` : undefined;

function saidBy(role: string, roles: Place): string {
  return [`{{steps.${role}.result}}`, outputOf(role, roles)].filter(Boolean).join("\n\n");
}

function promptAfter(earlier: string[], roles: Place): string {
  return ["{{input.prompt}}", ...earlier.map((role) => `## From the ${role}\n\n${saidBy(role, roles)}`)].join("\n\n");
}

/** The first edge whose condition holds is taken, so this one is when its own holds and none before it does. */
function wayBack({ place, to, test }: Edge, before: Edge[], chain: string[], roles: Place): Restated[] {
  const from = chain.at(-1) ?? "";
  const holds = (expression = "true"): string => `$exists($boolean((${expression}\n))[$])`;
  const expression = [...before.map((edge) => `$not(${holds(edge.test)})`), holds(test)].join(" and ");
  const id = `${from}-back-to-${to}`;
  const data = {
    start: { prompt: "{{input.prompt}}" },
    steps: chain.map((role) => ({ role, output: outputOf(role, roles) ?? {} })),
  };
  const args = { expression: expression.replaceAll("{{", "\\{{"), data, result: `{{steps.${from}.result}}` };
  return [
    place.restate({ id: `if-${id}`, kind: "capability", call: "evaluate_condition", with: args }),
    place.restate({
      id,
      kind: "repeat",
      from: to,
      until: `{{steps.if-${id}.holds}}`,
      equals: false,
      feedback: saidBy(from, roles),
      max: MAX_ROUNDS,
    }),
  ];
}
