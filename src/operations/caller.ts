import { type Actor, OPERATOR } from "../core/state.js";

/** Who asks, as far as an interface can tell. What they may do is worked out at each operation. */
export interface Caller {
  /** Absent for a schedule, a webhook, or an event that no person caused. Those may only start runs. */
  user?: Actor;
  /** Where they ask. A person's private conversation has that person's own address. */
  conversation?: string;
  /** Their role ids on the platform. */
  roles?: string[];
  /** A host's verdict on whether they may use the bot, which stands in for the config's `allow`. */
  authorised?: boolean;
  /** A host's word that they are an admin. */
  isOwner?: boolean;
  /** An embedding program shows them the runs that it chooses, so no conversation limits them. */
  seesAllRuns?: boolean;
  /** A model or a step asks in the user's name. It has their rights, less those that need a person, and in a group less an admin's. */
  isAutomated?: boolean;
}

/** A caller, with their standing at one moment. */
export interface Identity extends Caller {
  isAdmin: boolean;
  /** They may use the bot at all. */
  isAllowed: boolean;
}

/** Whoever has the command line, the console or the HTTP token. */
export const THE_OPERATOR = { user: { id: OPERATOR, operator: true } } satisfies Caller;

export const isInPrivate = ({ user, conversation }: Caller): boolean => user !== undefined && conversation === user.id;
