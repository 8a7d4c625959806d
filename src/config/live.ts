import { type Log, messageOf } from "../system/log.js";
import { longestFirst } from "../system/redact.js";
import type { Config } from "./config.js";
import { type Environment, findConfig, findFile, stampOf, TOKEN_FILE } from "./home.js";
import { loadConfig } from "./load.js";
import type { ConfigurablePlatform } from "./platform-settings.js";
import { alsoGuarding, spellingsOf } from "./secrets.js";

const RECHECK_MS = 200;

/** A config that follows edits of its files. An edit that breaks it is logged, and the last good one stays. */
export class LiveConfig {
  private config: Config;
  private stamp: string;
  private checkedAt = performance.now();
  private readonly guarded = new Set<string>();
  private readonly found = new Set<string>();

  constructor(
    private readonly home: string,
    private readonly env: Environment,
    private readonly log: Log,
    private readonly platforms: ConfigurablePlatform[],
  ) {
    this.stamp = this.currentStamp();
    this.config = loadConfig(home, env, { platforms });
  }

  readonly get = (): Config => (performance.now() - this.checkedAt < RECHECK_MS ? this.config : this.current());

  /** Looks at the files, however lately that was done. */
  readonly current = (): Config => {
    this.checkedAt = performance.now();
    const stamp = this.currentStamp();
    if (stamp !== this.stamp) this.reload();
    this.stamp = stamp;
    return this.config;
  };

  /** Treats more variables as secrets, such as those that webhooks name. */
  guard(names: string[]): void {
    const { size } = this.guarded;
    for (const name of names) this.guarded.add(name);
    if (this.guarded.size > size) this.reload();
  }

  /** For a secret in the store that only a workflow's file makes one, when this process has not read that file. */
  readonly findSecrets = (isWanted: (value: string) => boolean): void => {
    const spellings = Object.values(this.config.env).flatMap((value) => spellingsOf(value.trim()));
    for (const value of spellings.filter(isWanted)) this.found.add(value);
    this.use(this.config);
  };

  private use(config: Config): void {
    this.config = { ...config, secrets: longestFirst([...config.secrets, ...this.found]) };
  }

  private reload(): void {
    try {
      this.use(loadConfig(this.home, this.env, { platforms: this.platforms, guarded: this.guarded }));
    } catch (error) {
      this.log.error({}, `The config has errors, so the last good one stays in use:\n${messageOf(error)}`);
      this.config = alsoGuarding(this.config, [...this.guarded]);
    }
  }

  private currentStamp(): string {
    return stampOf(findConfig(this.home), findFile(this.home, ".env"), findFile(this.home, TOKEN_FILE));
  }
}
