import { expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { MCP_SERVER } from "../support/bundled-programs.js";
import { problemsOf } from "../support/catalog.js";
import { call, isRunning, script, stepOf } from "../support/steps.js";

const sums = { command: process.execPath, args: [MCP_SERVER] };
const tool = (id, name, args, server = "sums") => call(id, "call_tool", { server, tool: name, arguments: args });

test("it calls a tool of an MCP server with the types that it declares, says why one failed, and stops the server", async () => {
  const steps = [
    script("two", "echo 2"),
    tool("sum", "add", { a: "{{steps.two.result}}", b: 3 }),
    tool("pid", "pid"),
    tool("fail", "fail"),
    tool("typo", "ad"),
  ];
  const app = await openApp({ ...workflow("flow", steps), "cuegate.yaml": { mcpServers: { sums } } });
  const run = await app.run("flow");
  expect(stepOf(run, "sum")).toMatchObject({ result: "5", outputs: { data: 5 } });
  expect(isRunning(stepOf(run, "pid").outputs.data)).toBe(false);
  expect(stepOf(run, "fail").error).toBe('the tool "fail" failed: Out of numbers.');
  expect(stepOf(run, "typo").error).toContain('no tool called "ad": did you mean "add"?');
});

test("a host's own tools are reached the same way, and a server that nobody has refuses the start", async () => {
  const connect = async ({ run }) => ({
    tools: [{ name: "echo", inputSchema: { properties: { id: { type: "string" } } } }],
    callTool: async (_, input) => ({ text: run.id, data: input }),
  });
  const files = {
    ...workflow("flow", [tool("a", "echo", { id: 7, note: "{{input.note}}" }, "host")], { inputs: ["note"] }),
    ...workflow("other", [tool("a", "echo", {}, "hots")]),
  };
  const app = await openApp(files, { toolServers: { host: { connect } } });
  const run = await app.run("flow");
  expect([run.result, run.steps[0].outputs]).toEqual([run.id, { data: { id: "7" } }]);
  await expect(app.run("other")).rejects.toThrow('No MCP server called "hots" is configured (did you mean "host"?)');
});

test("no value chooses the tool", () => {
  expect(problemsOf({ inputs: ["x"], steps: [tool("a", "{{input.x}}")] })).toEqual([
    expect.stringContaining('"tool" must be written out'),
  ]);
});

test("an optional argument gets its declared type too", async () => {
  const optional = (type) => ({ anyOf: [{ type }, { type: "null" }] });
  const properties = {
    a: optional("string"),
    b: { type: ["string", "null"] },
    c: optional("integer"),
    d: { type: ["string", "integer"] },
    e: optional("string"),
  };
  const connect = async () => ({
    tools: [{ name: "echo", inputSchema: { properties } }],
    callTool: async (_, data) => ({ text: "", data }),
  });
  const steps = [tool("a", "echo", { a: 7, b: 7, c: "7", d: 7, e: null }, "host")];
  const run = await (await openApp(workflow("flow", steps), { toolServers: { host: { connect } } })).run("flow");
  expect(run.steps[0].outputs.data).toEqual({ a: "7", b: "7", c: 7, d: 7, e: null });
});
