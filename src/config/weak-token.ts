import type { Finding } from "../system/finding.js";
import type { Config } from "./config.js";

const SHORTEST_SAFE_TOKEN = 12;

/** The token may come from the config, `.env` or the environment, so it is judged as it is in force. */
export function checkHttpToken({ http }: Config): Finding[] {
  const token = http ? http.token : undefined;
  if (!token || token.length >= SHORTEST_SAFE_TOKEN) return [];
  const message = "The HTTP token is short enough to guess, and its holder can run scripts";
  return [{ level: "warning", message, fix: "Remove http.token and CUEGATE_TOKEN, and a long one is generated" }];
}
