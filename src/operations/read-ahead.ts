import { waitTopic } from "../core/notice.js";
import type { Gate } from "../core/wait.js";
import type { Backend } from "./backend.js";
import type { Identity } from "./caller.js";
import { Records } from "./records.js";

/**
 * A backend on which to authorize each of these gates. The rules look up a gate's run, its workflow's file and its
 * card in the caller's conversation, and here each kind is read once for all of them. It is good for one answer.
 */
export async function readAhead(backend: Backend, who: Identity, gates: Gate[]): Promise<Backend> {
  if (gates.length < 2) return backend;
  const { store, catalog } = backend;
  const runs = [...new Set(gates.map(({ run }) => run))];
  const headers = new Map((await store.headers(runs)).map((header) => [header.run.id, header]));
  const names = new Set(gates.map(({ workflow }) => workflow));
  const entries = new Map([...names].map((name) => [name, catalog.find(name)]));
  const { conversation = "" } = who;
  const topics = new Set(gates.map(waitTopic));
  const sent = who.isAdmin || who.seesAllRuns ? undefined : await store.outbox({ conversation, topics: [...topics] });
  const cards = sent && new Map(sent.map((card) => [card.topic, card]));
  const moves = await backend.records.moves();
  return {
    ...backend,
    records: Object.assign(new Records(store), { moves: async () => moves }),
    catalog: { ...catalog, find: (name) => (entries.has(name) ? entries.get(name) : catalog.find(name)) },
    store: {
      ...store,
      header: async (id) => headers.get(id) ?? store.header(id),
      async outbox(query) {
        const isKnown = query.conversation === conversation && query.limit === 1 && topics.has(query.topic ?? "");
        if (!cards || !isKnown) return store.outbox(query);
        const card = cards.get(query.topic);
        return card ? [card] : [];
      },
    },
  };
}
