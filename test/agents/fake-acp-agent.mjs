// An ACP agent on the official SDK, with no model. FAKE holds its settings, and a line `DO {json}` in a prompt lists
// what it does in that turn. With none it says "Done.", and after an empty list it says nothing ever again.
import { appendFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import { agent, ndJsonStream, RequestError } from "@agentclientprotocol/sdk";

const {
  name = "fake",
  capabilities = {},
  protocolVersion = 1,
  session: extras,
  needsLogin,
  forgets,
  log,
} = JSON.parse(process.env.FAKE);
const sessions = new Map();
const record = (event) => appendFileSync(log, `${JSON.stringify({ pid: process.pid, ...event })}\n`);
const OPTIONS = ["allow_always", "allow_once", "reject_once"].map((kind) => ({
  kind,
  name: kind,
  optionId: `id-${kind}`,
}));

async function callTool({ mcpServers }, [name, input]) {
  const response = await fetch(mcpServers.find((server) => server.name === "cuegate").url, {
    method: "POST",
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } }),
  });
  return (await response.json()).result.content[0].text;
}

async function prompt({ params: { sessionId, prompt: blocks }, client }) {
  const session = sessions.get(sessionId);
  const update = (update) => client.notify("session/update", { sessionId, update });
  const say = (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
  const cancelled = new Promise((resolve) => (session.cancel = resolve));
  const response = { stopReason: "end_turn" };
  const acts = {
    say,
    update,
    respond: (fields) => Object.assign(response, fields),
    print: (line) => process.stdout.write(`${line}\n`),
    env: (variable) => say(process.env[variable] ?? "unset"),
    sleep: (ms) => new Promise((resolve) => setTimeout(resolve, ms)),
    hang: () => new Promise(() => {}),
    wait: () => cancelled.then(() => (response.stopReason = "cancelled")),
    fail: (message) => Promise.reject(new RequestError(-32603, "Internal error", { details: message })),
    crash: (message) => new Promise(() => process.stderr.write(message, () => process.exit(3))),
    async tool(call) {
      await update({ sessionUpdate: "tool_call", toolCallId: "call", title: call[0] });
      record({ event: "tool", result: await callTool(session, call) });
    },
    async ask(call) {
      await update({ sessionUpdate: "tool_call", toolCallId: "call", title: "A call", ...call });
      const request = { sessionId, toolCall: { toolCallId: "call" }, options: OPTIONS };
      const { outcome } = await client.request("session/request_permission", request);
      record({ event: "permission", answer: outcome.optionId ?? outcome.outcome });
    },
  };
  record({ event: "prompt", sessionId, blocks });
  const listed = /^DO (.*)$/m.exec(blocks[0].text)?.[1];
  session.isMute ||= listed === "[]";
  for (const act of session.isMute ? [] : JSON.parse(listed ?? '[{"say":"Done."}]')) {
    for (const [verb, argument] of Object.entries(act)) await acts[verb](argument);
  }
  return response;
}

function reopen(event, params) {
  if (forgets) throw RequestError.resourceNotFound(params.sessionId);
  sessions.set(params.sessionId, params);
  record({ event, ...params });
  return {};
}

const noting =
  (event) =>
  ({ params }) => {
    record({ event, ...params });
    return event === "option" ? { configOptions: [] } : {};
  };

record({ event: "start" });
agent({ name })
  .onRequest("initialize", () => ({
    protocolVersion,
    agentInfo: { name, version: "1.0" },
    agentCapabilities: capabilities,
  }))
  .onRequest("session/new", ({ params }) => {
    if (needsLogin) throw RequestError.authRequired();
    const sessionId = `session-${sessions.size}`;
    sessions.set(sessionId, params);
    record({ event: "session", ...params });
    return { sessionId, ...extras };
  })
  .onRequest("session/resume", ({ params }) => reopen("resume", params))
  .onRequest("session/load", ({ params, client }) => {
    const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "An old message." } };
    // It replays after it has answered.
    setTimeout(() => client.notify("session/update", { sessionId: params.sessionId, update }), 5);
    return reopen("load", params);
  })
  .onRequest("session/prompt", prompt)
  .onRequest("session/set_mode", noting("mode"))
  .onRequest("session/set_config_option", noting("option"))
  .onRequest("session/close", noting("close"))
  .onNotification("session/cancel", ({ params }) => {
    record({ event: "cancel" });
    sessions.get(params.sessionId).cancel();
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
