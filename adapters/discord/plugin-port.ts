// These name nothing of discord.js's, since the types of two versions do not fit each other.

/** A discord.js `Client`. */
export interface HostClient {
  isReady(): boolean;
  readonly rest: object;
  readonly ws: object;
}

export interface DiscordPlugin {
  /** Whether Cuegate answers this interaction, so that a host's catch-all handler can leave it alone. */
  owns(interaction: { id: string; type: number }): boolean;
  /** Stops listening and delivering. The client stays logged in, and the commands stay registered. */
  close(): void;
}

export interface DiscordOptions {
  /** True answers a direct message or a mention that starts nothing with a hint. For a bot with no other use for them. */
  hints?: boolean;
}
