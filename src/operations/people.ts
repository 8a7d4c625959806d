import { isDeepStrictEqual } from "node:util";
import type { Config } from "../config/config.js";
import { isOnAllowList } from "../config/platform-settings.js";
import type { PlatformConfig } from "../config/sections.js";
import { PAIRED_ADMINS, RecordSpace } from "../engine/record-space.js";
import type { Backend } from "./backend.js";
import { type Caller, type Identity, isInPrivate } from "./caller.js";

/** What a platform last said of a person. It judges them when they are not there to ask: at a delivery, say. */
type LastSeen = Pick<Caller, "roles" | "authorised"> & { name?: string };

/** Everyone who has used the bot. A record outlasts their access, and so marks them as removed. */
const PEOPLE = new RecordSpace<LastSeen>("people");

/** Someone who may act, or a role whose members may. */
export interface Person {
  id: string;
  name?: string;
  isAdmin: boolean;
  /** What lets them in: `pairing`, `host`, or keys of the config such as `PLATFORM.allow`. */
  grantedBy: string[];
}

const platformOf = ({ platforms }: Config, person: string): PlatformConfig | undefined =>
  platforms[person.split(":")[0] ?? ""];

export async function identify(backend: Backend, caller: Caller): Promise<Identity> {
  const identity = await standingOf(backend, caller);
  return identity.isAdmin && (await isOverheard(backend, caller)) ? { ...identity, isAdmin: false } : identity;
}

async function standingOf({ config, engine }: Backend, caller: Caller): Promise<Identity> {
  const { user, roles = [], authorised, isOwner = false } = caller;
  if (!user) return { ...caller, isAdmin: isOwner, isAllowed: true };
  if (user.operator || isOwner) return { ...caller, isAdmin: true, isAllowed: true };
  // First, since it also brings the engine's list of admins up to date.
  const settings = config();
  const isAdmin = (await engine.admins()).includes(user.id);
  const isAllowed = isAdmin || (authorised ?? isOnAllowList(settings, user.id, roles));
  return { ...caller, isAdmin, isAllowed };
}

/** Whether a model asks where others can steer it and read its answers. It then has only a member's rights. */
async function isOverheard({ engine }: Backend, caller: Caller): Promise<boolean> {
  const { user, conversation, isAutomated, isOwner = false } = caller;
  if (!isAutomated || conversation === undefined) return false;
  // What follows a semicolon names a thread of the same chat, or which of a host's bots is spoken to.
  const [chat = ""] = conversation.split(";");
  if (!user?.operator) return chat !== user?.id;
  // The operator has no address. Their terminal is theirs alone, but a host's automation may report to anyone.
  return isOwner && !(await engine.admins()).includes(chat);
}

/** Notes what the platform says of someone who has just spoken. A stranger leaves no record. */
export async function remember({ records, engine }: Backend, identity: Identity): Promise<void> {
  const { user, authorised, isAllowed } = identity;
  if (!user || user.operator) return;
  const known = await records.get(PEOPLE, user.id);
  if (!known && !isAllowed) return;
  // Roles belong to a server, so a private message tells nothing of them.
  const roles = isInPrivate(identity) ? known?.roles : identity.roles;
  const seen: LastSeen = JSON.parse(JSON.stringify({ name: user.name ?? known?.name, roles, authorised }));
  if (!isDeepStrictEqual(seen, known)) await engine.post({ records: [PEOPLE.put(user.id, seen)] });
}

export async function hasUsedBot({ records }: Backend, person: string): Promise<boolean> {
  return (await records.get(PEOPLE, person)) !== undefined;
}

/** By id, also of people who have since been removed. */
export async function knownNames({ records }: Backend): Promise<Map<string, string | undefined>> {
  return new Map((await records.list(PEOPLE)).map(({ key, value }) => [key, value.name]));
}

/** A person who is not there to ask, as a caller in their private conversation. */
export async function absentCaller({ records, config }: Backend, id: string): Promise<Caller> {
  const { name, ...seen } = (await records.get(PEOPLE, id)) ?? { authorised: unseenVerdict(config(), id) };
  return { user: { id, name }, conversation: id, ...seen };
}

/** The config can rule out someone who has never spoken only where it lists everybody: no host, and no roles. */
function unseenVerdict(config: Config, person: string): true | undefined {
  const { isOn, allow = [], allowRoles = [] } = platformOf(config, person) ?? {};
  const listsEverybody = (isOn || allow.length > 0) && allowRoles.length === 0;
  return listsEverybody ? undefined : true;
}

/** Admins first. */
export async function listPeople({ config, engine, records }: Backend): Promise<Person[]> {
  const settings = config();
  const admins = await engine.admins();
  const seen = new Map((await records.list(PEOPLE)).map(({ key, value }) => [key, value]));
  const people = new Map<string, Person>();
  const grant = (id: string, by: string): void => {
    const grantedBy = [...(people.get(id)?.grantedBy ?? []), by];
    people.set(id, { id, name: seen.get(id)?.name, isAdmin: admins.includes(id), grantedBy });
  };
  for (const id of settings.admins) grant(id, "admins");
  for (const { key } of await records.list(PAIRED_ADMINS)) grant(key, "pairing");
  for (const id of admins) if (!people.has(id)) grant(id, "host");
  for (const [platform, { allow, allowRoles }] of Object.entries(settings.platforms)) {
    for (const id of allow) grant(`${platform}:${id}`, `${platform}.allow`);
    for (const id of allowRoles) grant(`${platform} role ${id}`, `${platform}.allowRoles`);
  }
  for (const [id, { authorised, roles = [] }] of seen) {
    const { allowRoles = [] } = platformOf(settings, id) ?? {};
    if (authorised && !people.has(id)) grant(id, "host");
    if (roles.some((role) => allowRoles.includes(role))) grant(id, `${id.split(":")[0]}.allowRoles`);
  }
  return [...people.values()];
}

/** False when the person had not paired. */
export async function unpair({ records, engine }: Backend, person: string): Promise<boolean> {
  if (!(await records.get(PAIRED_ADMINS, person))) return false;
  const seen = (await records.get(PEOPLE, person)) ?? {};
  await engine.post({ records: [PAIRED_ADMINS.remove(person), PEOPLE.put(person, seen)] });
  return true;
}
