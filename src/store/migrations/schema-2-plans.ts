import { respellVariables } from "./schema-2-variables.js";

export interface OldStep {
  id: string;
  kind: string;
  do?: OldStep[];
  cases?: { steps: OldStep[] }[];
  default?: OldStep[];
  approvers?: string[];
  run?: unknown[];
  role?: string;
  tools?: string[];
  [field: string]: unknown;
}

export interface OldPlan {
  workspace?: string;
  isMigrated?: true;
  roles: Record<string, { tools?: string[]; mcpServers?: string[] }>;
  steps: OldStep[];
  onFailure: OldStep[];
  children: Record<string, OldPlan>;
}

/** Every step of a plan and of its children, at any depth. */
export function stepsOf(root: OldPlan): OldStep[] {
  const withInner = (step: OldStep): OldStep[] => {
    const inner = [...(step.do ?? []), ...(step.cases ?? []).flatMap(({ steps }) => steps), ...(step.default ?? [])];
    return [step, ...inner.flatMap(withInner)];
  };
  return [root, ...Object.values(root.children)]
    .flatMap(({ steps, onFailure }) => [...steps, ...onFailure])
    .flatMap(withInner);
}

const READING_TOOL = /^(read|read_?file|list|list_?files|ls|glob|grep|search_?files|files)$/i;

/** Spells out the defaults that a run began with, where they are no longer the defaults. */
export function upgradePlan(root: OldPlan): OldPlan {
  for (const plan of [root, ...Object.values(root.children)]) {
    const steps = stepsOf({ ...plan, children: {} });
    const respell = respellVariables({ ...plan, steps });
    for (const step of steps) {
      if (step.kind === "script") step.run = step.run?.map((part) => (typeof part === "string" ? respell(part) : part));
      if (step.kind === "agent") upgradeAgent(step, plan);
      if (step.kind === "map") step.failsOnReject = true;
      const isShellCode = step.kind === "script" && !step.scriptFile && !String(step.run?.[0]).startsWith("#!");
      // A field that a map's item lacked was empty text, which a script now has to ask for.
      const fields = [...new Set(String(step.run).match(/\bWF_ITEM_\w+/g))].map((name) => `: "\${${name}:=}"; `);
      if (isShellCode) step.run?.unshift(`set +e; ${fields.join("")}`);
    }
  }
  return { ...root, isMigrated: true };
}

function upgradeAgent(step: OldStep, { roles }: OldPlan): void {
  if (step.out) step.sharesOut = true;
  const role = step.role === undefined ? undefined : roles[step.role];
  const tools = step.tools ?? role?.tools;
  // No list meant every MCP server too, and any list included the file tools.
  if (tools === undefined && role?.mcpServers === undefined) step.tools = ["files", "mcp__*"];
  else if (tools?.length && !tools.some((tool) => READING_TOOL.test(tool))) step.tools = [...tools, "files"];
}
