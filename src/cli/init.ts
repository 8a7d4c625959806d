import { appendFileSync, chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { assemble } from "../app/app.js";
import type { Config } from "../config/config.js";
import { readDotenv } from "../config/environment.js";
import { findConfig, findFile, openHome, SetupError } from "../config/home.js";
import { loadConfig } from "../config/load.js";
import type { Finding } from "../system/finding.js";
import { isInteractive } from "./ask.js";
import { checkAgents, checkPlatforms, findingText } from "./doctor.js";
import { askAgent, askToken, PLATFORMS } from "./init-questions.js";
import { EXIT, print } from "./output.js";
import { withServices } from "./with-services.js";

const STARTER = `# Cuegate's settings. All are optional, and \${NAME} reads the environment, then .env.
# admins: ["telegram:1234"]
# telegram: { allow: [1234] }
# discord: { allow: ["5678"] }
# language: en
`;

/** Sets a home up. It only ever adds to what is there. Without a terminal it takes its answers from the environment. */
export async function init(): Promise<number> {
  const home = openHome(undefined, process.env);
  const current = (): Config => loadConfig(home, process.env);
  let hasErrors = false;
  const report = (findings: Finding[]): boolean => {
    print(findings.map(findingText).join("\n"));
    return findings.every(({ level }) => level !== "error");
  };
  print(`Setting up ${home}`);
  for (const folder of ["workflows", "personas", "skills"]) mkdirSync(join(home, folder), { recursive: true });
  if (!findConfig(home)) writeFileSync(join(home, "cuegate.yaml"), STARTER, { flag: "wx" });

  for (const platform of PLATFORMS) {
    const config = current();
    const check = async (token: string): Promise<boolean> => {
      const off = {
        telegram: { ...config.telegram, token: undefined },
        discord: { ...config.discord, token: undefined },
      };
      return report(await checkPlatforms({ ...off, [platform.key]: { ...config[platform.key], token } }));
    };
    const known = config[platform.key].token;
    const token = known ?? (isInteractive() ? await askToken(platform, check) : undefined);
    if (known && !(await check(known))) hasErrors = true;
    else if (token && (!known || token === process.env[platform.variable]?.trim()))
      keepSecret(home, platform.variable, token);
  }

  const chosen = isInteractive() && !current().agents.default ? await askAgent(current().env) : undefined;
  if (chosen?.key) keepSecret(home, chosen.key.variable, chosen.key.value);
  if (chosen) addAgent(home, chosen.agent);
  if (!report(await checkAgents(current()))) hasErrors = true;

  const { telegram, discord } = current();
  await withServices(async (services) => {
    const code = telegram.token || discord.token ? await assemble(services).chat.pairingCode() : undefined;
    const ways = [telegram.token && `/start ${code} on Telegram`, discord.token && `/wf pair ${code} on Discord`];
    print("\nNext, run: cuegate start");
    if (code) print(`Then, to become the admin, send the bot ${ways.filter(Boolean).join(", or ")}.`);
    if (!isInteractive()) print("On a terminal, `cuegate init` also asks for what is missing.");
    return EXIT.done;
  });
  return hasErrors ? EXIT.ended : EXIT.done;
}

function keepSecret(home: string, variable: string, value: string): void {
  if (readDotenv(findFile(home, ".env")).values[variable]) return;
  if (/['\n]/.test(value))
    throw new SetupError(`That is not a value for ${variable}: it has a quote or a line break in it.`);
  const file = join(home, ".env");
  if (existsSync(file)) chmodSync(file, 0o600);
  appendLines(file, `${variable}='${value}'\n`);
  print(`Saved ${variable} in ${file}`);
}

function addAgent(home: string, agent: object): void {
  const file = findConfig(home) ?? join(home, "cuegate.yaml");
  const lines = stringify({ agents: { default: agent } });
  // More lines would clash with a section that is there, or with a file written as JSON.
  if (/^(agents\s*:|\s*\{)/im.test(readFileSync(file, "utf8"))) print(`Add this agent to ${file}:\n${lines}`);
  else appendLines(file, lines);
}

function appendLines(file: string, lines: string): void {
  const isMidLine = existsSync(file) && /[^\n]$/.test(readFileSync(file, "utf8"));
  appendFileSync(file, isMidLine ? `\n${lines}` : lines, { mode: 0o600 });
}
