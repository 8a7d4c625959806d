import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { resumeToolRequest, runToolRequest } from "@clawdbot/lobster/core";

/** Every step of Lobster's is a command, so it has no chain or map of steps that do nothing. */
export async function open(folder) {
  const ctx = { cwd: folder, env: { ...process.env, LOBSTER_STATE_DIR: folder } };
  const filePath = join(folder, "flow.lobster");
  const check = (answer, status) => {
    if (answer.status !== status) throw new Error(JSON.stringify(answer));
    return answer.requiresApproval?.resumeToken;
  };
  const define = (steps, status) => {
    writeFileSync(filePath, JSON.stringify({ name: "flow", steps }));
    return async () => check(await runToolRequest({ filePath, ctx }), status);
  };
  const echo = (id) => ({ id, run: "echo x" });
  return {
    shell: (count) =>
      define(
        Array.from({ length: count }, (_, at) => echo(`s${at}`)),
        "ok",
      ),
    gate: () => ({
      park: define([echo("before"), { id: "gate", approval: "Go on?" }, echo("after")], "needs_approval"),
      resume: async (token) => check(await resumeToolRequest({ token, approved: true, ctx }), "ok"),
    }),
  };
}
