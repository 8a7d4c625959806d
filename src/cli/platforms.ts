import { PLATFORMS } from "../../adapters/platforms.js";
import type { PlatformDefinition } from "../app/platform-definition-port.js";
import type { Config } from "../config/config.js";
import { settingsOf } from "../config/platform-settings.js";
import type { Finding } from "../system/finding.js";

/** Such as "Slack or Matrix", for a message that says that none of them is set up. */
export const ANY_PLATFORM = PLATFORMS.map(({ title }) => title)
  .join(", ")
  .replace(/, (?=[^,]*$)/, " or ");

export function platformsOn(config: Config): PlatformDefinition[] {
  return PLATFORMS.filter(({ name }) => config.platforms[name]?.isOn);
}

/** What to send the bot, on each platform that is on, to become its admin. */
export function pairingAdvice(config: Config, code: string): string {
  const ways = platformsOn(config).map(({ title, pairingCommand }) => `${pairingCommand(code)} on ${title}`);
  return `to become the admin, send the bot ${ways.join(", or ")}`;
}

export async function checkPlatforms(config: Config): Promise<Finding[]> {
  const platforms = platformsOn(config);
  if (platforms.length === 0)
    return [{ level: "warning", message: `No ${ANY_PLATFORM} bot is set up`, fix: "cuegate init" }];
  return (
    await Promise.all(platforms.map((platform) => platform.check(settingsOf(config, platform), config.env)))
  ).flat();
}
