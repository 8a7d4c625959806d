import { installTools, node24 } from "../support/isolated.js";

export default async function installOpenClaw() {
  const node = await node24();
  return { node, tools: await installTools("openclaw", { openclaw: "2026.9.6" }, { node }) };
}
