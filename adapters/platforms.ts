import type { PlatformDefinition } from "../src/app/platform-definition-port.js";
import { discordDefinition } from "./discord/definition.js";
import { slackDefinition } from "./slack/definition.js";
import { telegramDefinition } from "./telegram/definition.js";

/** The chat platforms that Cuegate can run a bot on, in the order in which `cuegate init` asks about them. */
export const PLATFORMS: PlatformDefinition[] = [telegramDefinition, discordDefinition, slackDefinition];
