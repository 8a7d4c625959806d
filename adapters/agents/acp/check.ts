import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Config } from "../../../src/config/config.js";
import { unlessAborted } from "../unless-aborted.js";
import { type AcpConfig, refuseIfExposed, startAgent } from "./acp-agent.js";

/** Opens a session, which is when most agents say that they need a login. No prompt is sent. */
export async function checkAcp(name: string, agent: AcpConfig, config: Config, signal: AbortSignal): Promise<string> {
  const cwd = await realpath(await mkdtemp(join(tmpdir(), "cuegate-doctor-")));
  const process = startAgent(name, agent, { workspace: cwd, readable: [] }, config);
  try {
    const { agentInfo } = await unlessAborted(process.ready, signal);
    refuseIfExposed(process, config);
    await unlessAborted(process.call(process.connection.agent.request("session/new", { cwd, mcpServers: [] })), signal);
    const product = agentInfo ? `${agentInfo.title ?? agentInfo.name} ${agentInfo.version}` : agent.acp[0];
    const caveat = process.is("hermes") ? ". It has a shell in every step, whatever the role lists" : "";
    return `${product} speaks ACP and opens a session${caveat}`;
  } finally {
    await process.stop();
    await rm(cwd, { recursive: true, force: true });
  }
}
