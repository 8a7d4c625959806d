import { LRUCache } from "lru-cache";
import { within } from "../../src/system/within.js";
import type { Api } from "./api.js";

const KEPT = 5000;
const NAME_KEPT_MS = 60 * 60_000;
/** An acknowledgement is due in three seconds, and a name is not worth missing that. */
const NAME_PATIENCE_MS = 700;

interface Member {
  id: string;
  name?: string;
  profile?: { display_name?: string; real_name?: string };
}

const shownName = ({ name, profile }: Member): string | undefined =>
  profile?.display_name || profile?.real_name || name;

/** People's names and direct-message channels. Events carry only ids. */
export class Directory {
  private readonly channels = new LRUCache<string, string>({ max: KEPT });
  /** An old name is used while the new one is fetched. */
  private readonly names = new LRUCache<string, string>({
    max: KEPT,
    ttl: NAME_KEPT_MS,
    allowStale: true,
    noDeleteOnFetchRejection: true,
    fetchMethod: async (user) => shownName((await this.api.call<{ user: Member }>("users.info", { user })).user),
  });

  constructor(private readonly api: Api) {}

  /** One call for most workspaces, where a look-up for each person would soon pass Slack's 100 a minute. */
  async loadNames(): Promise<void> {
    const { members } = await this.api.call<{ members: Member[] }>("users.list", { limit: 999 });
    for (const member of members) this.names.set(member.id, shownName(member));
  }

  nameOf(user: string): Promise<string | undefined> {
    return within(
      NAME_PATIENCE_MS,
      this.names.fetch(user).catch(() => undefined),
    );
  }

  noteChannel(user: string, channel: string): void {
    this.channels.set(user, channel);
  }

  async channelOf(user: string): Promise<string> {
    const known = this.channels.get(user);
    if (known) return known;
    const { channel } = await this.api.call<{ channel: { id: string } }>("conversations.open", { users: user });
    this.noteChannel(user, channel.id);
    return channel.id;
  }
}
