import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, onTestFinished, test } from "vitest";
import { connectMcpServer } from "../../adapters/mcp-client/client.js";
import { runSteps } from "../agents/harness.js";
import { closedPort, httpProxy, serve } from "./proxy-server.js";

/** Its two tools are listed a page each. */
function twoTools() {
  const server = new Server({ name: "two", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) => ({
    tools: [{ name: params?.cursor ?? "first", inputSchema: { type: "object" } }],
    nextCursor: params?.cursor ? undefined : "second",
  }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }) => ({
    content: [],
    structuredContent: params.arguments,
  }));
  return server;
}

/** `/mcp/` is streamable HTTP and `/sse` the older transport. `/mcp` redirects as `moved` says. */
function site(moved = {}) {
  let events: SSEServerTransport;
  return serve(async (request, response) => {
    const line = `${request.method} ${request.url.split("?")[0]}`;
    if (request.headers["x-key"] !== "k") return response.writeHead(401).end();
    if (request.url === "/mcp") return response.writeHead(moved.status, { location: moved.location }).end();
    if (line === "POST /messages") return events.handlePostMessage(request, response);
    if (line === "GET /sse") {
      events = new SSEServerTransport("/messages", response);
      return twoTools().connect(events);
    }
    if (line !== "POST /mcp/") return response.writeHead(405).end();
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await twoTools().connect(transport);
    await transport.handleRequest(request, response);
  });
}

async function use(server, env = {}) {
  const options = { config: { env, childEnv: {} }, cwd: ".", signal: new AbortController().signal };
  const connection = await connectMcpServer("two", { headers: { "x-key": "k" }, ...server }, options);
  onTestFinished(connection.close);
  return { tools: connection.tools.map(({ name }) => name), ...(await connection.callTool("first", { a: 1 })) };
}

const WORKS = { tools: ["first", "second"], text: '{"a":1}', data: { a: 1 }, isError: false };

test("a server of either HTTP transport is used, with or without its type, and through a proxy", async () => {
  const port = await site();
  expect(await use({ url: `http://127.0.0.1:${port}/sse`, type: "sse" })).toEqual(WORKS);
  expect(await use({ url: `http://127.0.0.1:${port}/sse` })).toEqual(WORKS);
  const { address } = await httpProxy({ "mcp.test": port });
  expect(await use({ url: "http://mcp.test/mcp/" }, { HTTP_PROXY: address })).toEqual(WORKS);
});

test.for([307, 301])("a %i from /mcp to /mcp/ is followed on the server's own origin", async (status) => {
  const port = await site({ status, location: `http://127.0.0.1:${await closedPort()}/mcp/` });
  expect(await use({ url: `http://127.0.0.1:${port}/mcp` })).toEqual(WORKS);
});

test("the headers do not follow a redirect to another server", async () => {
  let visits = 0;
  const other = await serve((_request, response) => response.end(String(++visits)));
  const port = await site({ status: 307, location: `http://127.0.0.1:${other}/elsewhere` });
  await expect(use({ url: `http://127.0.0.1:${port}/mcp` })).rejects.toThrow(/answered 307.*mcpServers.two.url/);
  expect(visits).toBe(0);
});

test("a refused key is named with its setting", async () => {
  await expect(use({ url: `http://127.0.0.1:${await site()}/mcp/`, headers: {} })).rejects.toThrow(
    "it answered 401. Check mcpServers.two.headers",
  );
});

test.for([
  ["web", /"web" could not be used: connect ECONNREFUSED.*mcpServers\.web\.url/],
  ["mcp__web__search", /"web" could not be used/],
  ["gone", /"gone".*"no-such-server" was not found.*mcpServers\.gone\.command/],
])("a step that lists %s fails when that server cannot be used", async ([tool, error]) => {
  const down = `http://127.0.0.1:${await closedPort()}`;
  const mcpServers = { gone: { command: "no-such-server" }, web: { url: `${down}/mcp` } };
  const config = { agents: { default: { model: "m", baseUrl: `${down}/v1` } }, mcpServers };
  const { step } = await runSteps({ prompt: "Look.", tools: [tool] }, { config });
  expect(step.error).toMatch(error);
});
