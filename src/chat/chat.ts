import type { Services } from "../app/services-port.js";
import { hasEnded } from "../core/state.js";
import type { Triggers } from "../triggers/triggers-port.js";
import { BINDINGS } from "./bindings.js";
import { Delivery } from "./delivery/delivery.js";
import { recordMove } from "./delivery/moves.js";
import { requeueRun } from "./delivery/undelivered.js";
import { type Asker, identify, mayStart, visibleRuns } from "./intake/access.js";
import { MESSAGE_EVENT } from "./intake/route.js";
import { Router } from "./intake/router.js";
import { watchMenu } from "./menu.js";
import type { Chat, Markup } from "./platform-port.js";
import { PublicData } from "./present/public-data.js";

const MAX_SUGGESTIONS = 25;
const SEARCHED_RUNS = 200;

/** Commands, access, cards and delivery, for every platform. */
export function createChat(services: Services, triggers: Triggers, markups: Record<string, Markup>): Chat {
  const { store, engine } = services;
  const data = new PublicData(services);
  const delivery = new Delivery(services, data, markups);
  const router = new Router(services, triggers, delivery);
  const menus = new Set<() => void>();

  return {
    attach: (platform) => delivery.attach(platform),
    receive: async (incoming) => data.reaction(await router.receive(incoming)),
    pairingCode: () => router.pairing.offer(),
    async suggest(who, what, typed) {
      const asker = await identify(services, who);
      if (!asker.isAllowed) return [];
      const names = await (what === "workflow" ? workflowNames(asker) : runIds(asker));
      const place = (name: string): number => name.toLowerCase().indexOf(typed.trim().toLowerCase());
      const matches = names.filter((name) => place(name) >= 0);
      return matches.sort((one, other) => Math.sign(place(one)) - Math.sign(place(other))).slice(0, MAX_SUGGESTIONS);
    },
    watchMenu(listener) {
      const stop = watchMenu(services, listener);
      menus.add(stop);
      return () => menus.delete(stop) && stop();
    },
    async moved(from, to) {
      await recordMove(services, from, to);
      delivery.scan();
    },
    async readsMessages() {
      const hasKeywords = (await engine.workflows()).some(
        ({ plan, enabled }) => enabled && plan?.triggers.some(({ kind }) => kind === "message"),
      );
      return hasKeywords || triggers.wants(MESSAGE_EVENT) || (await store.records(BINDINGS, { limit: 1 })).length > 0;
    },
    async resend(run) {
      const count = await requeueRun(services, run);
      delivery.scan();
      return count;
    },
    start: async () => delivery.start(),
    async close() {
      for (const stop of menus) stop();
      menus.clear();
      await delivery.close();
    },
  };
}

async function workflowNames(asker: Asker): Promise<string[]> {
  const entries = await asker.services.engine.workflows();
  return entries.filter(({ plan, enabled }) => plan && enabled && mayStart(asker, plan)).map(({ name }) => name);
}

/** Live runs first. */
async function runIds(asker: Asker): Promise<string[]> {
  const runs = await visibleRuns(asker, { limit: SEARCHED_RUNS });
  return runs.sort((one, other) => Number(hasEnded(one.status)) - Number(hasEnded(other.status))).map(({ id }) => id);
}
