import type { ProxyVariables } from "../../src/network/proxies.js";
import type { Finding } from "../../src/system/finding.js";
import { isPrivate, PRIVACY } from "./connection.js";
import { troubleOf, WEBHOOK_TROUBLE } from "./failures.js";
import { createApi } from "./own-client.js";
import type { TelegramSettings } from "./settings.js";

const TIMEOUT_SECONDS = 10;

/** It never polls, since that would cut off a running bot. */
export async function checkTelegram({ token, apiRoot }: TelegramSettings, env: ProxyVariables): Promise<Finding[]> {
  if (!token) return [{ level: "warning", message: "No Telegram bot token is set.", fix: "Set TELEGRAM_BOT_TOKEN." }];
  try {
    const api = createApi(token, apiRoot, () => env, TIMEOUT_SECONDS);
    const me = await api.getMe();
    const findings: Finding[] = [{ level: "ok", message: `Telegram knows the bot as @${me.username}` }];
    const { message, fix } = WEBHOOK_TROUBLE;
    if ((await api.getWebhookInfo()).url) findings.push({ level: "error", message, fix });
    if (isPrivate(me)) findings.push({ level: "warning", ...PRIVACY });
    return findings;
  } catch (error) {
    const { message, fix } = troubleOf(error, apiRoot);
    return [{ level: "error", message, fix }];
  }
}
