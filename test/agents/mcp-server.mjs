import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import * as z from "zod";

const server = new McpServer({ name: "sums", version: "1" });
const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
server.registerTool("add", { inputSchema: { a: z.number(), b: z.number() } }, ({ a, b }) => text(a + b));
server.registerTool("pid", {}, () => text(process.pid));
server.registerTool("fail", {}, () => ({ ...text("Out of numbers."), isError: true }));
await server.connect(new StdioServerTransport());
