import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { envOf } from "./measure.mjs";

const PATIENCE_MS = 30_000;

/** Runs `cuegate start` on a home whose config has `http: { port: 0 }`. */
export async function startBot(cuegate, home) {
  const child = execa(process.execPath, [cuegate, "start"], { env: envOf(home), extendEnv: false, reject: false });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  const url = await soon(() => output.match(/http:\/\/127\.0\.0\.1:\d+/)?.[0]);
  const headers = { authorization: `Bearer ${readFileSync(join(home, "http-token"), "utf8").trim()}` };

  async function request(path, body) {
    const response = await fetch(`${url}/api/${path}`, {
      headers,
      ...(body && { method: "POST", body: JSON.stringify(body) }),
    });
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
    return response;
  }
  const api = async (path, body) => (await request(path, body)).json();
  return {
    request,
    api,
    emit: ({ name, payload }) => api("events", { name, payload }),
    stop: () => child.kill("SIGKILL") && child,
  };
}

/** The tests' own wait looks too seldom for a figure in milliseconds. */
export async function soon(find, everyMs = 1) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(everyMs)) {
    const found = await find();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${find}`);
}
