import type { APIApplication } from "discord.js";
import type { ProxyVariables } from "../../src/network/proxies.js";
import type { Finding } from "../../src/system/finding.js";
import { redact } from "../../src/system/redact.js";
import { explainFailure, fetchApplication, mayReadMessages } from "./application.js";
import { INVITED_WITH } from "./permissions.js";
import type { DiscordSettings } from "./settings.js";
import { ENABLE_INTENT, NEEDS_INTENT } from "./words.js";

/** Checks the token and the application's settings, without opening a gateway session. */
export async function checkDiscord({ token, apiRoot }: DiscordSettings, env: ProxyVariables): Promise<Finding[]> {
  if (!token) return [];
  try {
    return findingsOf(await fetchApplication({ token, apiRoot, env }));
  } catch (error) {
    const { message, fix } = explainFailure(error, { apiRoot });
    return [{ level: "error", message: redact(message, [token]), fix }];
  }
}

function findingsOf(application: APIApplication): Finding[] {
  const invite = `https://discord.com/oauth2/authorize?client_id=${application.id}&scope=bot+applications.commands&permissions=${INVITED_WITH}`;
  const findings: Finding[] = [
    { level: "ok", message: `Discord accepts the token of ${application.bot?.username ?? application.name}.` },
    mayReadMessages(application)
      ? { level: "ok", message: "Discord's Message Content intent is on." }
      : { level: "warning", message: NEEDS_INTENT, fix: ENABLE_INTENT },
    application.approximate_guild_count === 0
      ? { level: "warning", message: "The Discord bot is in no server yet.", fix: `Invite it: ${invite}` }
      : { level: "ok", message: `To add the Discord bot to a server: ${invite}` },
  ];
  if (application.interactions_endpoint_url) {
    findings.push({
      level: "error",
      message: "Discord sends this application's commands and presses to a web address, so Cuegate gets none.",
      fix: "Clear Interactions Endpoint URL under General Information in the Discord developer portal.",
    });
  }
  return findings;
}
