import type { Services } from "../app/services-port.js";
import { hasEnded } from "../core/state.js";
import { THE_OPERATOR } from "../operations/caller.js";
import type { CallerOperations } from "../operations/operations-port.js";
import type { Triggers } from "../triggers/triggers-port.js";
import { BINDINGS } from "./bindings.js";
import { Delivery } from "./delivery/delivery.js";
import { recordMove } from "./delivery/moves.js";
import { callerOf } from "./intake/context.js";
import { MESSAGE_EVENT } from "./intake/route.js";
import { Router } from "./intake/router.js";
import { watchMenu } from "./menu.js";
import type { Chat, Markup } from "./platform-port.js";
import { PublicData } from "./present/public-data.js";

const MAX_SUGGESTIONS = 25;
const SEARCHED_RUNS = 200;

/** Commands, access, cards and delivery, for every platform. */
export function createChat(
  services: Services,
  triggers: Triggers,
  markups: Record<string, Markup>,
  isStandalone: boolean,
): Chat {
  const { operations } = services;
  const data = new PublicData(services);
  const delivery = new Delivery(services, data, markups);
  const router = new Router(services, triggers, delivery, isListening, isStandalone);
  const menus = new Set<() => void>();
  operations.onResend(() => delivery.scan());

  /** Whether a keyword trigger or a hook reads every conversation. */
  async function isListening(): Promise<boolean> {
    const hasKeywords = (await operations.as(THE_OPERATOR).workflows("own")).some(
      ({ plan, enabled }) => enabled && plan?.triggers.some(({ kind }) => kind === "message"),
    );
    return hasKeywords || triggers.wants(MESSAGE_EVENT);
  }

  return {
    attach: (platform) => delivery.attach(platform),
    receive: async (incoming) => data.reaction(await router.receive(incoming)),
    pairingCode: () => router.pairing.offer(),
    async suggest(who, what, typed) {
      const asker = operations.as(callerOf(who));
      const names = await (what === "workflow" ? workflowNames(asker) : runIds(asker));
      const place = (name: string): number => name.toLowerCase().indexOf(typed.trim().toLowerCase());
      const matches = names.filter((name) => place(name) >= 0);
      return matches.sort((one, other) => Math.sign(place(one)) - Math.sign(place(other))).slice(0, MAX_SUGGESTIONS);
    },
    watchMenu(listener, { isShared = false } = {}) {
      const stop = watchMenu(services, listener, isShared);
      menus.add(stop);
      return () => menus.delete(stop) && stop();
    },
    async moved(from, to) {
      await recordMove(services, from, to);
      delivery.scan();
    },
    async readsMessages() {
      return (await isListening()) || (await operations.records.list(BINDINGS, { limit: 1 })).length > 0;
    },
    async start() {
      delivery.start();
      router.limits.reportSoon();
    },
    async close() {
      for (const stop of menus) stop();
      menus.clear();
      router.voiceNotes.close();
      await router.limits.close();
      await delivery.close();
    },
  };
}

async function workflowNames(asker: CallerOperations): Promise<string[]> {
  const entries = await asker.workflows();
  return entries.filter(({ plan, enabled }) => plan && enabled && !plan.hidden).map(({ name }) => name);
}

/** Live runs first. */
async function runIds(asker: CallerOperations): Promise<string[]> {
  const runs = await asker.runs({ limit: SEARCHED_RUNS });
  return runs.sort((one, other) => Number(hasEnded(one.status)) - Number(hasEnded(other.status))).map(({ id }) => id);
}
