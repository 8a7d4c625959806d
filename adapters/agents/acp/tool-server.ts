import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server as HttpServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import type { JsonObject } from "../../../src/definition/plan.js";
import { messageOf } from "../../../src/system/log.js";
import { IDENTITY } from "../identity.js";
import type { OwnTool } from "../own-tools.js";

/** Offers our tools to outside agents over MCP, on loopback. Each conversation has an address that cannot be guessed. */
export class ToolServer {
  private readonly offers = new Map<string, OwnTool[]>();
  private listening?: Promise<HttpServer>;

  async offer(tools: OwnTool[]): Promise<{ url: string; withdraw(): void }> {
    this.listening ??= this.listen();
    const { port } = (await this.listening).address() as AddressInfo;
    const path = `/${randomUUID()}`;
    this.offers.set(path, tools);
    return { url: `http://127.0.0.1:${port}${path}`, withdraw: () => this.offers.delete(path) };
  }

  async close(): Promise<void> {
    const server = await this.listening;
    this.listening = undefined;
    server?.close();
    server?.closeAllConnections();
  }

  private async listen(): Promise<HttpServer> {
    const server = createServer((request, response) => this.answer(request, response).catch(() => response.destroy()));
    await once(server.listen(0, "127.0.0.1").unref(), "listening");
    return server;
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const tools = this.offers.get(request.url ?? "");
    if (!tools || request.method !== "POST") return void response.writeHead(tools ? 405 : 404).end();
    const server = new Server(IDENTITY, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({
      tools: tools.map(({ name, description, schema }) => ({
        name,
        description,
        inputSchema: { ...schema, type: "object" as const },
      })),
    }));
    server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
      try {
        const tool = tools.find(({ name }) => name === params.name);
        if (!tool) throw new Error("There is no such tool.");
        return { content: [{ type: "text", text: await tool.run((params.arguments ?? {}) as JsonObject) }] };
      } catch (error) {
        return { content: [{ type: "text", text: messageOf(error) }], isError: true };
      }
    });
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true });
    response.once("close", () => server.close());
    await server.connect(transport);
    await transport.handleRequest(request, response);
  }
}
