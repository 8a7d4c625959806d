import { notConfigured } from "../../engine/refusal.js";
import { sessionSpace } from "../../steps/agent/history.js";
import { assistantOf } from "../assistant/listener.js";
import { BINDINGS, boundWorkflow } from "../bindings.js";
import { unquote } from "../intake/arguments.js";
import type { Context } from "../intake/context.js";
import { lines } from "../markdown/span.js";
import { type ChatCommand, OPTIONAL_WORKFLOW, WORKFLOW } from "./command.js";
import { findPlan } from "./find-plan.js";
import { liveRuns } from "./runs.js";
import { commandUsage } from "./usage.js";

export const bindCommand: ChatCommand = {
  name: "bind",
  about: { en: "send every message here to a workflow", zh: "把这里的每条消息交给某个工作流" },
  parameters: [WORKFLOW],
  async run(context, line) {
    const { services, words, conversation, incoming } = context;
    const current = await boundWorkflow(services, conversation);
    if (line === "") return context.answer(lines(current && words.bound(current), commandUsage(bindCommand, words)));
    if (current !== undefined && !(await mayUnbind(context, current))) return context.answer(words.notYours(current));
    const plan = await findPlan(context, unquote(line));
    if (!plan) return;
    const refusal = notConfigured(plan.name, services.operations.missing(plan));
    if (refusal) return context.refuse(refusal, plan.name);
    context.records.push(BINDINGS.put(conversation, plan.name));
    await context.answer(lines(words.bound(plan.name), incoming.hearsOnlyReplies && words.onlyReplies));
  },
};

export const unbindCommand: ChatCommand = {
  name: "unbind",
  about: { en: "stop sending messages here to a workflow", zh: "解除绑定" },
  parameters: [],
  async run(context) {
    const { services, words, conversation } = context;
    const workflow = await boundWorkflow(services, conversation);
    if (workflow === undefined) return context.answer(words.notBound);
    if (!(await mayUnbind(context, workflow))) return context.answer(words.notYours(workflow));
    context.records.push(BINDINGS.remove(conversation));
    await context.answer(words.unbound(workflow));
  },
};

export const resetCommand: ChatCommand = {
  name: "reset",
  about: { en: "clear a session's history here", zh: "清除这里的会话历史" },
  parameters: [OPTIONAL_WORKFLOW],
  async run(context, line) {
    const { services, words, conversation } = context;
    const name = unquote(line) || ((await boundWorkflow(services, conversation)) ?? (await assistantOf(context)));
    if (name === undefined) return context.answer(lines(words.notBound, commandUsage(resetCommand, words)));
    const plan = await findPlan(context, name);
    if (!plan) return;
    // A turn in flight would write itself into the history that was just cleared.
    const [live] = await liveRuns(context, 1, plan.name);
    if (live) return context.answer(words.stillAnswering(live.id));
    await services.operations.records.clear({ name: sessionSpace(plan.name, conversation) });
    await context.answer(words.wasReset(plan.name));
  },
};

async function mayUnbind(context: Context, workflow: string): Promise<boolean> {
  return context.isAdmin || context.mayStart(workflow);
}
