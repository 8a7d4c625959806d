import { WEBHOOK_SECRET } from "./ledger.js";
import type { Rig } from "./rig.js";

/** Programs that start `ping` over HTTP. Each repeats its request, under the same key, until it is told yes. */
export function senders({ api }: Rig) {
  const ways = [
    (tag, headers) => api("/api/workflows/ping/execute", { inputs: { tag } }, headers),
    (tag, headers) => api("/api/events", { name: "ping", payload: { tag } }, headers),
    (tag, headers) => api("/hooks/ping", { tag }, { ...headers, authorization: `Bearer ${WEBHOOK_SECRET}` }),
  ];
  const tags: string[] = [];
  const unanswered = new Set<string>();

  async function send(tag: string): Promise<void> {
    unanswered.delete(tag);
    const way = ways[tags.indexOf(tag) % ways.length];
    const reply = await way(tag, { "idempotency-key": tag }).catch(() => undefined);
    if (!(reply?.status < 300)) unanswered.add(tag);
  }

  return {
    tags,
    add(): void {
      tags.push(`p${tags.length}`);
      unanswered.add(tags.at(-1));
    },
    flush: () => Promise.all([...unanswered].map(send)),
  };
}
