import type { OwnTool } from "../agent/agent-port.js";
import { bansServerTool, entryOf, OWN_SERVER, plainName } from "../agent/tool-lists.js";
import type { StepTask } from "../core/task.js";
import type { TaskContext } from "../engine/executor-port.js";
import type { InterfaceServices } from "../operations/operations-port.js";
import type { SessionTools } from "../steps/agent/session-tools-port.js";
import { followFor } from "../tools/follow-for.js";
import { TOOLS } from "../tools/index.js";
import type { Tool, ToolCaller } from "../tools/tool.js";
import { sessionCancelTool, sessionListTool, sessionRunTool } from "./run-tools.js";
import { scheduleTool } from "./schedule-tool.js";
import { sendFileTool } from "./send-file-tool.js";
import { ActingTurn } from "./turn.js";

/** Here a person chose the words. An event only names one, and sessions that start each other must come to an end. */
const SPOKEN = new Set(["chat", "message", "schedule"]);

/** The tools with which a session's agent acts for whoever spoke. Undefined when nobody did. */
export async function openSessionTools(
  services: InterfaceServices,
  { run, plan }: Pick<StepTask, "run" | "plan">,
  context: Pick<TaskContext, "keep" | "signal">,
): Promise<SessionTools | undefined> {
  const { user, conversation, source } = run.trigger;
  if (!user || conversation === undefined || !SPOKEN.has(source)) return undefined;
  const person = user.operator ? { user } : await services.operations.absentCaller(user.id);
  const operations = services.operations.as({ ...person, conversation, isAutomated: true });
  const turn = new ActingTurn(services, operations, { user, conversation }, run, plan.workflows ?? [], context);
  const caller: ToolCaller = {
    services,
    operations,
    session: plan.name,
    start: { trigger: { source: "session", conversation } },
    follow: (id, { waitMs }) => followFor({ services, operations }, id, waitMs, context.signal),
    gateAdvice: () => "They decide it on its card. /wf gates shows the cards again.",
  };
  const own = [sessionListTool, sessionRunTool, sessionCancelTool, scheduleTool, sendFileTool].map((make) =>
    make(turn),
  );
  const shared = TOOLS.filter(({ name }) => !own.some((one) => one.name === name));
  const banned = Object.values(plan.roles).flatMap(({ disallowedTools = [] }) => disallowedTools);
  const tools = [...own, ...shared].filter(({ name }) => !banned.some((written) => bans(written, name)));
  return { tools: tools.map((tool) => asOwnTool(tool, caller)), files: turn.files };
}

/** An outside agent gets these tools from a server, so a role may name them as it would any server's. */
function bans(written: string, tool: string): boolean {
  return entryOf(written).name === plainName(tool) || bansServerTool(written, OWN_SERVER, tool);
}

function asOwnTool({ name, description, parameters, call }: Tool, caller: ToolCaller): OwnTool {
  return {
    name,
    description,
    schema: parameters(),
    async run(input) {
      const { text, isError } = await call(caller, input);
      if (isError) throw new Error(text);
      return text;
    },
  };
}
