import { setTimeout as sleep } from "node:timers/promises";
import { type NewSessionRequest, type NewSessionResponse, RequestError } from "@agentclientprotocol/sdk";
import type { AgentProcess } from "./agent-process.js";

/** An agent has finished replaying a session once it has been silent for this long. */
const REPLAY_QUIET_MS = 200;

export function canReopen({ about }: AgentProcess): boolean {
  return Boolean(about?.agentCapabilities?.sessionCapabilities?.resume || about?.agentCapabilities?.loadSession);
}

/** Opens an earlier session again. Gives nothing if the agent refuses, as one on another machine would. */
export async function reopenSession(
  process: AgentProcess,
  sessionId: string,
  settings: NewSessionRequest,
  signal: AbortSignal,
): Promise<NewSessionResponse | undefined> {
  const { agent } = process.connection;
  const request = { ...settings, sessionId };
  const unlessRefused = <T>(answer: Promise<T>): Promise<T | undefined> =>
    process.call(answer.catch((error) => (error instanceof RequestError ? undefined : Promise.reject(error))));
  if (process.about?.agentCapabilities?.sessionCapabilities?.resume) {
    const resumed = await unlessRefused(agent.request("session/resume", request));
    return resumed && { ...resumed, sessionId };
  }
  let updates = 0;
  process.listeners.set(sessionId, {
    onUpdate: () => void updates++,
    onPermission: async () => ({ outcome: { outcome: "cancelled" } }),
  });
  try {
    const loaded = await unlessRefused(agent.request("session/load", request));
    if (loaded === undefined) return undefined;
    // Loading replays the conversation. Some agents answer first, and old messages must not pass for the new answer.
    for (let seen = -1; seen < updates; await sleep(REPLAY_QUIET_MS, undefined, { signal })) seen = updates;
    return { ...loaded, sessionId };
  } finally {
    process.listeners.delete(sessionId);
  }
}
