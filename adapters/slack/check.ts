import type { ProxyVariables } from "../../src/network/proxies.js";
import type { Finding } from "../../src/system/finding.js";
import { Api } from "./api.js";
import { badToken, explainFailure, missingScope, type SetUpProblem, type TokenKind } from "./failures.js";
import { SCOPES } from "./manifest.js";
import type { SlackSettings } from "./settings.js";

export interface Bot {
  /** Its member id. */
  id: string;
  name: string;
  team: string;
  missingScopes: SetUpProblem[];
}

/** A person's own token passes `auth.test` too, and the bot would then write as that person. */
export async function identify(api: Api): Promise<Bot | SetUpProblem> {
  const answer = await api.call<{ user_id: string; user: string; team: string; bot_id?: string }>("auth.test");
  if (!answer.bot_id) return badToken("bot", "it is not a bot's");
  const granted = answer.response_metadata?.scopes;
  const missing = Object.entries(SCOPES).filter(([scope]) => granted && !granted.includes(scope));
  const missingScopes = missing.map(([scope, purpose]) => missingScope(scope, purpose));
  return { id: answer.user_id, name: answer.user, team: answer.team, missingScopes };
}

/** Checks both tokens and the scopes. It opens no socket, which would take events from a running bot. */
export async function checkSlack(settings: SlackSettings, env: ProxyVariables): Promise<Finding[]> {
  async function attempt(kind: TokenKind, check: (api: Api) => Promise<Finding[]>): Promise<Finding[]> {
    const api = new Api(() => ({ ...settings, env, token: kind === "bot" ? settings.token : settings.appToken }));
    return check(api)
      .catch((error) => [asError(explainFailure(error, kind))])
      .finally(() => api.close());
  }
  const [bot, app] = await Promise.all([attempt("bot", checkBotToken), attempt("app", checkAppToken)]);
  return [...bot, ...app.filter(({ message }) => message !== bot[0]?.message)];
}

async function checkBotToken(api: Api): Promise<Finding[]> {
  const bot = await identify(api);
  if ("fix" in bot) return [asError(bot)];
  const accepted: Finding = { level: "ok", message: `Slack accepts the bot token of ${bot.name} in ${bot.team}.` };
  return [accepted, ...bot.missingScopes.map(asError)];
}

async function checkAppToken(api: Api): Promise<Finding[]> {
  await api.call("apps.connections.open");
  return [{ level: "ok", message: "Slack accepts the app-level token." }];
}

const asError = ({ message, fix }: { message: string; fix: string }): Finding => ({ level: "error", message, fix });
