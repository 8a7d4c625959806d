import type { GatewayMessageCreateDispatchData as Message } from "discord.js";
import type { Cuegate } from "../../src/app/app-port.js";
import { RecordSpace } from "../../src/engine/record-space.js";

/** As long as Discord's link to a recording lasts. */
const KEPT_MS = 24 * 60 * 60_000;

export interface VoiceJournal {
  /** Keeps a voice note, or a message that waits behind its sender's, in the store until chat has dealt with it. */
  keepDuring(message: Message, hasVoice: boolean, receiving: Promise<unknown>): Promise<void>;
  /** What an earlier process left, oldest first. */
  unfinished(): Promise<Message[]>;
}

/** Discord sends no message twice, so a voice note would be lost to a crash in the minutes that it may take. */
export function openVoiceJournal({ operations }: Cuegate, botId: string): VoiceJournal {
  const space = new RecordSpace<Message>(`discord-inbox:${botId}`);
  /** Who wrote each kept message, and where, by the message's key. */
  const kept = new Map<string, string>();
  /** An earlier process's messages, which have to be removed whatever they hold. */
  const inherited = new Set<string>();
  return {
    async keepDuring(message, hasVoice, receiving) {
      const key = message.id.padStart(20, "0");
      const speaker = `${message.channel_id} ${message.author.id}`;
      if (!inherited.delete(key) && !hasVoice && ![...kept.values()].includes(speaker)) return void (await receiving);
      kept.set(key, speaker);
      const storing = operations.commit({ records: [space.put(key, message, Date.now() + KEPT_MS)] });
      await Promise.all([storing, receiving]).finally(() => kept.delete(key));
      await operations.commit({ records: [space.remove(key)] });
    },
    async unfinished() {
      const records = await operations.records.list(space);
      for (const { key } of records) inherited.add(key);
      return records.map(({ value }) => value);
    },
  };
}
