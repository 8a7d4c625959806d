import type { OwnTool } from "../../src/agent/agent-port.js";
import type { Cuegate } from "../../src/app/app-port.js";
import type { JsonObject } from "../../src/definition/plan.js";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import { followFor } from "../../src/tools/follow-for.js";
import { TOOLS } from "../../src/tools/index.js";
import type { ToolCaller } from "../../src/tools/tool.js";
import { mayCommand } from "./access.js";
import { addressOf, type Place, personOf, WEBCHAT } from "./address.js";
import type { Host, HostTool, ToolContext } from "./host-port.js";
import { isAutomation } from "./names.js";

const NOT_ALLOWED = "Whoever you are answering may not use Cuegate. Do not try another way.";
const POSTED = "Cuegate posts this run's files, gates and result in this conversation itself, so do not repeat them.";

/** The tools of one turn of the host's own agent, which acts with the rights of the person it is answering. */
export function toolsFor(
  app: Cuegate,
  host: Host,
  context: ToolContext,
  asService: <Result>(work: () => Result) => Result,
): HostTool[] {
  return TOOLS.map(({ name, title, description, parameters, call }) => ({
    name,
    label: title,
    description,
    parameters: parameters(),
    execute: (_callId, args, signal) =>
      asService(async () => {
        const caller = callerOf(app, host, context, signal);
        if (!caller) throw new Error(NOT_ALLOWED);
        const { text, data = {}, isError } = await call(caller, args);
        // Throwing is how a tool tells the host that its result is an error.
        if (isError) throw new Error(text);
        const isPosted = name === "cuegate_run" && caller.start.trigger.conversation !== undefined;
        const details = isPosted ? { ...data, note: POSTED } : data;
        return {
          content: [{ type: "text" as const, text: isPosted ? JSON.stringify(details) : text }],
          details: { answer: isPosted ? details : text },
        };
      }),
  }));
}

/** A step's agent gets only its step's tools. With the others it could start its own workflow again, without end. */
export function stepToolsFor(tools: OwnTool[], asService: <Result>(work: () => Result) => Result): HostTool[] {
  return tools.map(({ name, description, schema, run }) => ({
    name,
    label: name,
    description,
    parameters: schema,
    async execute(_callId, args) {
      const text = await asService(() => run(args as JsonObject));
      return { content: [{ type: "text", text }], details: { answer: text } };
    },
  }));
}

function callerOf(app: Cuegate, host: Host, context: ToolContext, signal?: AbortSignal): ToolCaller | undefined {
  const { requesterSenderId: senderId, deliveryContext: { channel, to, ...route } = {} } = context;
  const senderIsOwner = context.senderIsOwner === true || (!senderId && isAutomation(context.sessionKey));
  const place: Place | undefined =
    channel && to && channel !== WEBCHAT ? { ...route, channel, id: to, senderId } : undefined;
  if (!senderIsOwner && !(place && mayCommand(host, place))) return undefined;
  const conversation = place && addressOf(place);
  const user = place && senderId ? { id: personOf(place.channel, senderId) } : THE_OPERATOR.user;
  const operations = app.operations.as({
    user,
    conversation,
    authorised: true,
    isOwner: senderIsOwner,
    isAutomated: true,
  });
  return {
    services: app,
    operations,
    start: { trigger: { source: conversation ? "chat" : "openclaw", conversation } },
    follow: (run, { waitMs }) => followFor({ services: app, operations }, run, waitMs, signal),
    gateAdvice: ({ id }) => `They decide on its card in chat, or by typing /wf approve ${id} (or revise, or reject).`,
  };
}
