import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Config, McpServerConfig } from "../../src/config/config.js";
import type { Finding } from "../../src/system/finding.js";
import { messageOf } from "../../src/system/log.js";
import { connectMcpServer } from "./client.js";

/** Connects and lists the tools, and calls none. A local server starts in an empty folder, as in a new workspace. */
export async function checkMcpServer(name: string, server: McpServerConfig, config: Config): Promise<Finding> {
  const cwd = await mkdtemp(join(tmpdir(), "cuegate-doctor-"));
  try {
    const { tools, close } = await connectMcpServer(name, server, {
      config,
      cwd,
      signal: new AbortController().signal,
    });
    await close();
    if (tools.length === 0) return { level: "warning", message: `MCP server "${name}": it answers, but has no tools` };
    return { level: "ok", message: `MCP server "${name}": it has ${tools.length} tool${tools.length > 1 ? "s" : ""}` };
  } catch (error) {
    return { level: "error", message: messageOf(error).replace(/^the/, "The") };
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}
