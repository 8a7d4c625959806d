import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));
const outdir = join(root, "dist-programs");

/** Tests start these again and again. As one file each, they need not find and load their SDK's modules every time. */
export const FAKE_ACP_AGENT = join(outdir, "fake-acp-agent.mjs");
export const MCP_SERVER = join(outdir, "mcp-server.mjs");

export default async function bundlePrograms() {
  const { build } = await import("esbuild");
  await build({
    absWorkingDir: root,
    entryPoints: ["test/agents/fake-acp-agent.mjs", "test/agents/mcp-server.mjs"],
    outdir,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    platform: "node",
    format: "esm",
  });
}
